// The ways in which a run comes by less evidence. Each gives undefined where there is nothing to take away.
import { unfinishedComparison } from '../../../lambda/compare/bridge.ts';
import { OVER_BUDGET } from './simulate.ts';

const withStage = (evidence, name, stage) => ({ ...evidence, stages: { ...evidence.stages, [name]: stage } });
const withoutMerges = (evidence, unknown) => ({ ...evidence, merges: evidence.merges && { unknown, statements: [] } });

function unreadable(evidence, name) {
  if (!evidence.stages[name]) return undefined;
  return {
    ...withStage(evidence, name, undefined),
    errors: [...evidence.errors, { stage: name, source: 'db', message: 'refused' }],
    ...(name === 'raw' && { merges: undefined }),
    ...((name === 'business' || name === 'aggregate') && { bridge: [], comparison: undefined }),
  };
}

const STAGES = ['business', 'kafka', 'partLog', 'raw', 'aggregate'];

export const WITHHOLDINGS = {
  ...Object.fromEntries(STAGES.map((name) => [`the ${name} stage`, (evidence) => unreadable(evidence, name)])),

  part_log: (evidence) =>
    withoutMerges(unreadable(evidence, 'partLog') ?? evidence, { code: 'logs-unread', failure: 'refused' }),

  'the start of part_log'(evidence) {
    const { partLog } = evidence.stages;
    const late = { code: 'log-starts-late', from: '2026-08-14T12:00:00Z' };
    const rest = partLog && { ...partLog, rows: partLog.rows >> 1, collapsedRows: 0, notes: [...partLog.notes, late] };
    return withoutMerges(withStage(evidence, 'partLog', rest), late);
  },

  query_log(evidence) {
    const { merges, stages } = evidence;
    if (!merges) return undefined;
    const rows = stages.partLog && stages.partLog.rows - stages.partLog.collapsedRows;
    const mayCancel = /Summing|Collapsing/.test(stages.raw.engine);
    const notes = [...(rows > 0 || mayCancel ? [{ code: 'sends-unseen', rows }] : []), { code: 'backfills-unknown' }];
    const partLog = stages.partLog && {
      ...stages.partLog,
      rows,
      collapsedRows: 0,
      notes: [...stages.partLog.notes, ...notes],
    };
    return { ...withStage(evidence, 'partLog', partLog), merges: { ...merges, sends: undefined } };
  },

  'the comparison': (evidence) =>
    evidence.comparison && {
      ...evidence,
      ...unfinishedComparison(
        { ...evidence.comparison, ...evidence.stages, hasAmount: true },
        'the run reached its time limit',
      ),
    },

  'the scan of Kafka'(evidence) {
    const { repeatedRows, keylessRows, ...kafka } = evidence.stages.kafka ?? {};
    return repeatedRows === undefined
      ? undefined
      : withStage(evidence, 'kafka', { ...kafka, method: 'probe', notes: [OVER_BUDGET] });
  },

  "all but a floor of Kafka's count"(evidence) {
    const { kafka } = evidence.stages;
    if (!kafka) return undefined;
    const rows = Math.floor((kafka.bounds?.low ?? kafka.rows) * 0.9);
    const offsets = [{ topic: 'orders', partition: 0, low: '9', start: '9', end: `${9 + rows}`, startKnown: false }];
    const floor = { accuracy: 'atLeast', method: 'probe', bounds: { low: rows, high: null } };
    return withStage(evidence, 'kafka', { rows, messages: rows, notes: [], offsets, ...floor });
  },

  'the earlier reports': (evidence) => ({ ...evidence, earlier: { own: 'unreadable', week: ['unreadable'] } }),
};
