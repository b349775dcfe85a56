import { setMaxListeners } from 'node:events';
import pTimeout from 'p-timeout';
import { PassingError } from '../model/errors.ts';
import { PATIENCE } from './patience.ts';

/** Stops waiting for `work` when the signal aborts. Ending the work is the caller's job. */
export function unlessAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  // Every session of a run listens to one deadline.
  setMaxListeners(0, signal);
  return pTimeout(work, { milliseconds: Infinity, signal });
}

/** Stops waiting for `work` after a time. Ending the work is the caller's job. */
export function within<Result>(limitMs: number, work: Promise<Result>): Promise<Result> {
  return pTimeout(work, { milliseconds: limitMs, message: new PassingError(`no answer within ${limitMs / 1000} s`) });
}

const hangingUp = new Set<Promise<void>>();

/**
 * A link's `close`, which runs once, in bounded time, and ends in `drop`. It never rejects: by then the figures are in
 * hand or the cause is known, and a failure to hang up changes neither.
 */
export function closer(hangUp: () => Promise<unknown>, drop: () => void): () => Promise<void> {
  let closed: Promise<void> | undefined;
  return () => {
    if (closed) return closed;
    const closing = within(PATIENCE.hangUp, hangUp())
      .then(drop, drop)
      .finally(() => hangingUp.delete(closing));
    hangingUp.add(closing);
    closed = closing;
    return closing;
  };
}

/** Settles once every `close` that has begun has ended, after which the process may exit. */
export async function hangUpsFinished(): Promise<void> {
  await Promise.all(hangingUp);
}
