import type { RowTotals } from '../../model/cells.ts';
import type { TableEvidence } from '../../model/evidence.ts';
import { those } from '../../model/lists.ts';
import type { TableRole, TableStage } from '../../model/pipeline.ts';
import type { Reason } from '../../model/reasons.ts';
import type { Window } from '../../model/window.ts';
import { describeStage, type StageColumns, windowCondition } from './columns.ts';
import { columnOrExpression, enclose, stageRows } from './names.ts';
import { FLOAT_PLACES, type Relation, type ReplicaStanding, type SqlSession } from './session.ts';
import { readStaleness } from './staleness.ts';
import { readTotals, selectTotals, type TotalsPlan, totalsOfRows } from './totals.ts';
import { confirmTimeUnit } from './written-time.ts';

export interface TableRequest {
  role: TableRole;
  stage: TableStage;
  window: Window;
  sumsGross: boolean;
  /** How the replicas stood just before the session's snapshot. */
  standing?: ReplicaStanding;
}

/** How a stage is read, once the server has named its types. */
export interface PlannedTable {
  plan: TotalsPlan;
  columns: StageColumns;
  relation: Relation | undefined;
}

function removesRepeats(query: string): boolean {
  return /\b(FINAL|DISTINCT|GROUP\s+BY|LIMIT\s+\d+\s+BY)\b/i.test(query.replace(/'[^']*'|--.*/g, ''));
}

/** Only raw rows need one, and they are always in ClickHouse. */
function fingerprint(session: SqlSession, stage: TableStage, relation: Relation | undefined): string | undefined {
  const columns = relation?.sentColumns.filter((name) => name !== stage.insertedAt) ?? [];
  return columns.length > 0
    ? `sipHash64(toString(tuple(${columns.map(session.dialect.quote).join(', ')})))`
    : undefined;
}

export async function planTable(session: SqlSession, request: TableRequest): Promise<PlannedTable> {
  const { role, stage, window } = request;
  const { dialect } = session;
  const sql = (text: string): string => columnOrExpression(text, dialect);
  const from = stageRows(stage, dialect);
  const columns = await describeStage(session, stage, from);
  const relation = stage.table ? await session.inspect?.(stage.table) : undefined;
  // A row that was taken back, and the one that took it, are no rows of the day, merged or not.
  const undoesRows = role === 'raw' && relation?.takesRowsBack && !stage.version;
  const isFinal = relation?.hasFinal && (role !== 'raw' || undoesRows);
  const content = role === 'raw' ? fingerprint(session, stage, relation) : undefined;
  const hidesFilter = isFinal && (await session.prunesBeforeFinal?.(stage.table ?? ''));
  const leading =
    isFinal && (hidesFilter || relation.leadingColumn !== stage.time) ? relation.leadingColumn : undefined;
  const plan: TotalsPlan = {
    dialect,
    from: session.detour?.(!!isFinal) ?? (isFinal ? `${from} FINAL` : from),
    fromUnmerged: session.detour?.(false) ?? from,
    leadingColumn: leading && dialect.quote(leading),
    hidesFilter,
    inWindow: windowCondition(stage, columns.time, window, dialect),
    time: sql(stage.time),
    keys: stage.key?.map(sql) ?? [],
    keyColumns: columns.keys,
    where: stage.where && enclose(stage.where),
    amount: stage.amount && columns.amount && dialect.summable(sql(stage.amount), columns.amount),
    amountColumn: columns.amount,
    measures: columns.measures,
    amountScale: stage.amountScale ?? 0,
    currency: stage.currency && sql(stage.currency),
    version: stage.version && sql(stage.version),
    deleted: stage.deleted && dialect.isTrue(sql(stage.deleted)),
    fingerprint: stage.version && content,
    hiddenCopies: undoesRows && content && relation.hidesCopies ? { ...relation.hidesCopies, content } : undefined,
    marksRepeats: role === 'raw' && stage.key !== undefined,
    sumsGross: request.sumsGross,
  };
  return { plan, columns, relation };
}

/** With `ofRows`, the totals' statement is recorded and not sent. */
export async function readTable(
  session: SqlSession,
  request: TableRequest,
  planned?: PlannedTable,
  ofRows?: RowTotals,
): Promise<TableEvidence> {
  const { role, stage, standing } = request;
  const { plan, columns, relation } = planned ?? (await planTable(session, request));
  const statements = [...session.setUp];
  const total = async (wanted: TotalsPlan): Promise<ReturnType<typeof readTotals>> => {
    const statement = selectTotals(wanted);
    statements.push(statement);
    return ofRows ? totalsOfRows(ofRows, wanted) : readTotals(await session.query(statement), wanted);
  };
  // Marking repeats sorts every row. Counting keys is far cheaper, and on most days shows that there are none.
  const totalUnlessRepeated = async (): Promise<ReturnType<typeof readTotals> | undefined> => {
    const statement = selectTotals({ ...plan, marksRepeats: false, countsKeys: true });
    const rows = await session.query(statement);
    const totals = readTotals(rows, plan);
    if (totals.rows !== Number(rows[0]?.distinct_keys ?? 0)) return undefined;
    statements.push(statement);
    return totals;
  };
  const totals = (plan.marksRepeats && !plan.version && (await totalUnlessRepeated())) || (await total(plan));
  if (totals.rows === 0) await confirmTimeUnit(session, stage, columns.time);

  const timeIsDerived = stage.query !== undefined || plan.time.startsWith('(');
  const notes = those<Reason>(
    plan.amountColumn?.kind === 'float' && { code: 'float-amount', places: FLOAT_PLACES },
    timeIsDerived && !!session.fixedOffset && { code: 'clocks-change', offset: session.fixedOffset },
  );
  const evidence: TableEvidence = { ...totals, engine: relation?.engine, notes, statements };
  if (standing?.hasDetour) evidence.passedOver = standing.stale;
  else if (standing?.stale.length) evidence.stale = await readStaleness(session, request, standing.stale, columns);
  if (role === 'raw') {
    if (relation?.hasFinal) evidence.collapsesRows = true;
    if (stage.rowsPerBusinessRow === 'many') evidence.finerGrain = true;
    if (removesRepeats(stage.query ?? relation?.viewQuery ?? '')) evidence.removesRepeats = true;
    if (relation?.takesRowsBack) evidence.takesRowsBack = true;
  }
  if (role === 'aggregate' && totals.rows === 0) evidence.sumsRows = await session.sumsRows?.(stage);
  // Unless the table is sorted by version, and so keeps history on purpose, its dashboards trust FINAL to choose.
  if (role === 'aggregate' && stage.version && relation?.hasFinal && !relation.sortingKey.includes(stage.version)) {
    const { rows, amounts } = await total({ ...plan, version: undefined });
    if (rows !== totals.rows) evidence.byFinalAlone = { rows, amounts };
  }
  return evidence;
}
