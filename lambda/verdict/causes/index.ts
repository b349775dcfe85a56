// Every cause, under its id. render/report/causes.ts has its words, and docs/runbook.md a heading.
export { default as 'aggregate-definition' } from './aggregate-definition.ts';
export { default as 'binlog-replay' } from './binlog-replay.ts';
export { default as 'dedup-window-too-short' } from './dedup-window-too-short.ts';
export { deletesDropped as 'deletes-dropped', updatesDropped as 'updates-dropped' } from './dropped-changes.ts';
export { default as 'feed-stopped' } from './feed-stopped.ts';
export { default as 'insert-latency-near-timeout' } from './insert-latency-near-timeout.ts';
export { default as 'merge-backpressure' } from './merge-backpressure.ts';
export { default as 'producer-loss' } from './producer-loss.ts';
export { default as 'sink-lag' } from './sink-lag.ts';
export { default as 'sink-loss' } from './sink-loss.ts';
export { default as 'sink-reads-aborted' } from './sink-reads-aborted.ts';
export { default as 'sink-redelivery' } from './sink-redelivery.ts';
export { default as 'sink-restart' } from './sink-restart.ts';
export { default as 'snapshot-replay' } from './snapshot-replay.ts';
export { default as 'summing-amplification' } from './summing-amplification.ts';
export { default as 'time-shift' } from './time-shift.ts';
export { default as 'timing' } from './timing.ts';
export { default as 'upstream-replay' } from './upstream-replay.ts';
export { default as 'version-regressed' } from './version-regressed.ts';
export {
  columnsDiffer as 'columns-differ',
  measureDiffers as 'measure-differs',
  slicesDiffer as 'slices-differ',
} from './wrong-values.ts';
