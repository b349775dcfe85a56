import type { TableRole } from '../core/config/pipeline.ts';
import type { TableStage } from '../core/config/schema.ts';
import type { TableEvidence } from '../core/report.ts';
import type { Window } from '../core/window.ts';
import { windowCondition } from './sql/bounds.ts';
import { columnOrExpression, enclose, quoteTable } from './sql/names.ts';
import { type Column, FLOAT_PLACES, type SqlSession } from './sql/session.ts';
import { readTotals, selectTotals, type TotalsPlan } from './sql/totals.ts';

export interface TableRequest {
  role: TableRole;
  stage: TableStage;
  window: Window;
  sumsGross: boolean;
}

interface StageColumns {
  time: Column;
  amount?: Column;
  keys: Column[];
}

/** Asks the server for the types, which decide how bounds are written and how amounts are summed. */
async function describeStage(session: SqlSession, stage: TableStage, from: string): Promise<StageColumns> {
  const selected = [stage.time, ...(stage.amount ? [stage.amount] : []), ...(stage.key ?? [])].map(
    (text, index) => `${columnOrExpression(text, session.dialect)} AS tieout_${index}`,
  );
  const [time, ...others] = await session.describe(`SELECT ${selected.join(', ')} FROM ${from}`);
  if (!time) throw new Error('the server did not describe the time column');
  const amount = stage.amount ? others.shift() : undefined;
  if (amount && amount.kind !== 'exact' && amount.kind !== 'float') {
    throw new Error(`amount (${stage.amount}) is of type ${amount.typeName}; cast it to a decimal`);
  }
  return { time, amount, keys: others };
}

export async function readTable(session: SqlSession, request: TableRequest): Promise<TableEvidence> {
  const { role, stage, window } = request;
  const { dialect } = session;
  const sql = (text: string): string => columnOrExpression(text, dialect);
  const from = stage.table
    ? quoteTable(stage.table, dialect)
    : `${enclose(stage.query?.replace(/[;\s]+$/, '') ?? '')} AS tieout_query`;
  const columns = await describeStage(session, stage, from);
  const relation = stage.table ? await session.inspect?.(stage.table) : undefined;

  const plan: TotalsPlan = {
    dialect,
    from: role === 'raw' ? from : (relation?.merged ?? from),
    fromUnmerged: from,
    inWindow: windowCondition(stage, columns.time, window, dialect),
    time: sql(stage.time),
    keys: stage.key?.map(sql) ?? [],
    keysNullable: columns.keys.some(({ nullable }) => nullable),
    where: stage.where && enclose(stage.where),
    amount: stage.amount && columns.amount && dialect.summable(sql(stage.amount), columns.amount),
    amountColumn: columns.amount,
    amountScale: stage.amountScale ?? 0,
    currency: stage.currency && sql(stage.currency),
    version: stage.version && sql(stage.version),
    deleted: stage.deleted && dialect.isTrue(sql(stage.deleted)),
    marksRepeats: role === 'raw' && stage.key !== undefined,
    sumsGross: request.sumsGross,
  };
  const statement = selectTotals(plan);
  return {
    ...readTotals(await session.query(statement), plan),
    accuracy: 'exact',
    ...(role === 'raw' && relation?.collapsesRows && { collapsesRows: true }),
    ...(role === 'raw' && stage.rowsPerBusinessRow === 'many' && { finerGrain: true }),
    notes:
      columns.amount?.kind === 'float' ? [`The amount is a float; each was rounded to ${FLOAT_PLACES} places.`] : [],
    statements: [...session.setUp, statement],
  };
}
