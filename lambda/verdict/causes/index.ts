// Every cause, under its id. render/report/causes.ts has its words, and docs/runbook.md a heading.
export { default as 'aggregate-definition' } from './aggregate-definition.ts';
export { default as 'dedup-window-too-short' } from './dedup-window-too-short.ts';
export { default as 'insert-latency-near-timeout' } from './insert-latency-near-timeout.ts';
export { default as 'merge-backpressure' } from './merge-backpressure.ts';
export { default as 'producer-loss' } from './producer-loss.ts';
export { default as 'sink-lag' } from './sink-lag.ts';
export { default as 'sink-loss' } from './sink-loss.ts';
export { default as 'sink-reads-aborted' } from './sink-reads-aborted.ts';
export { default as 'sink-redelivery' } from './sink-redelivery.ts';
export { default as 'summing-amplification' } from './summing-amplification.ts';
export { default as 'time-shift' } from './time-shift.ts';
export { default as 'timing' } from './timing.ts';
export { default as 'upstream-replay' } from './upstream-replay.ts';
