import { nearest } from '../../config/nearest.ts';
import type { Source } from '../../config/sources.ts';
import { those } from '../../model/lists.ts';
import type { TableRole, TableStage } from '../../model/pipeline.ts';
import type { Trial } from '../../model/trial.ts';
import type { Window } from '../../model/window.ts';
import { catalogueOf } from '../../sources/catalogue/outline.ts';
import { describeStage, windowCondition } from '../../sources/sql/columns.ts';
import { columnOrExpression, enclose, stageRows } from '../../sources/sql/names.ts';
import type { SqlSession } from '../../sources/sql/session.ts';
import { confirmTimeUnit } from '../../sources/sql/written-time.ts';
import type { Visit } from '../visit.ts';
import { type Design, designWarnings, hasTimeIndex } from './design.ts';
import { examineReplicas } from './replicas.ts';
import type { Sighting } from './survey.ts';

const SQL_SETTINGS = [
  'time',
  'amount',
  'key',
  'currency',
  'version',
  'deleted',
  'insertedAt',
  'breakdownBy',
  'columns',
  'where',
] as const;

function settingsOf(stage: TableStage): { setting: string; text: string }[] {
  return [
    ...SQL_SETTINGS.flatMap((setting) => [stage[setting] ?? []].flat().map((text) => ({ setting, text }))),
    ...Object.entries(stage.measures ?? {}).map(([name, text]) => ({ setting: `measures.${name}`, text })),
  ];
}

/** `describe` plans a statement and checks its rights, but fetches no row. */
async function tryPart(session: SqlSession, stage: TableStage, setting: string, text: string): Promise<void> {
  const from = stageRows(stage, session.dialect);
  await session.describe(
    setting === 'where'
      ? `SELECT 1 FROM ${from} WHERE ${enclose(text)}`
      : `SELECT ${columnOrExpression(text, session.dialect)} AS tieout_part FROM ${from}`,
  );
}

async function studyDesign(session: SqlSession, source: Source, stage: TableStage, window: Window): Promise<Design> {
  const from = stageRows(stage, session.dialect);
  const { time, amount, measures, compared } = await describeStage(session, stage, from);
  const inWindow = `SELECT 1 FROM ${from} WHERE ${windowCondition(stage, time, window, session.dialect)}`;
  await session.describe(inWindow);
  // Those two may be hundreds, and have just been described.
  for (const { setting, text } of settingsOf({ ...stage, columns: [], measures: {} }))
    await tryPart(session, stage, setting, text);
  await confirmTimeUnit(session, stage, time);

  const catalogue = await catalogueOf(source);
  const listing = stage.table ? await catalogue.list(session, stage.table) : undefined;
  // The catalogue knows a table's own columns. For anything else the planner is asked, which in MySQL takes SHOW VIEW.
  const listed = listing?.indexes && (listing.engine || listing.columns.some(({ name }) => name === stage.time));
  const readsWholeTable = listed
    ? !hasTimeIndex(stage, listing.indexes ?? [])
    : await catalogue.readsWholeTable?.(session, inWindow).catch(() => undefined);
  return { source, dialect: session.dialect, summed: those(amount, ...measures), compared, listing, readsWholeTable };
}

/** One statement names only its first fault, so each part is then tried alone. */
async function findFaults(visit: Visit, stage: TableStage): Promise<Trial[]> {
  const { table } = stage;
  const rows = await visit.inSession(async (session, source) => {
    await session.describe(`SELECT 1 FROM ${stageRows(stage, session.dialect)}`);
    return table ? (await (await catalogueOf(source)).list(session, table)).columns.map(({ name }) => name) : [];
  });
  if (rows.failure !== undefined) {
    const fault = visit.failed(`${table ?? 'The query'} cannot be read`, rows.failure, table);
    return [table?.includes('%') ? { ...fault, fix: 'Write a pattern as tables, not as table.' } : fault];
  }

  const faults: Trial[] = [];
  const { silences } = visit;
  for (const { setting, text } of settingsOf(stage)) {
    const { failure } = await visit.inSession((session) => tryPart(session, stage, setting, text));
    if (failure === undefined) continue;
    const meant = /^\S+$/.test(text) && nearest(text, rows.evidence);
    const fault = visit.failed(`${setting} (${text})`, failure, table);
    faults.push(meant && !fault.fix ? { ...fault, fix: `Did you mean ${meant}?` } : fault);
    if (visit.silences > silences || visit.unreachable) break;
  }
  return faults;
}

export async function examineTable(
  visit: Visit,
  role: TableRole,
  stage: TableStage,
  { types }: Sighting,
): Promise<Trial[]> {
  const name = stage.table ?? 'The query';
  const { silences, surroundings } = visit;
  const { evidence, failure } = await visit.inSession((session, source) =>
    studyDesign(session, source, stage, surroundings.window),
  );
  if (failure === undefined) {
    types.set(JSON.stringify(evidence.compared), evidence.compared);
    const settings = settingsOf(stage).map(({ setting }) => setting.replace(/\..*/s, ''));
    const tried = new Intl.ListFormat('en-GB').format(new Set(settings));
    const message = `${name} can be read, with its ${tried}.`;
    return [
      { status: 'ok', message },
      ...designWarnings(role, stage, evidence),
      ...(await examineReplicas(visit, stage)),
    ];
  }
  const answers = visit.silences === silences && !visit.unreachable;
  const faults = answers ? await findFaults(visit, stage) : [];
  return faults.length > 0 ? faults : [visit.failed(`${name} cannot be read`, failure, stage.table)];
}
