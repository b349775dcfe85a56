import { setTimeout as sleep } from 'node:timers/promises';
import { isPassing, PassingError } from '../model/errors.ts';
import { PATIENCE } from './patience.ts';

export interface Watched {
  /** Changes whenever something arrives. Undefined while nothing is awaited, as when the reader has paused. */
  progress(): number | undefined;
  /** Asks the server over another connection. True only when it is sure that no answer is on its way. */
  isLost(): Promise<boolean>;
  fail(error: Error): void;
}

const STRIKES = 2;

// A server that turns the question away, as for too many connections, is alive.
const isServerGone = (error: unknown): boolean =>
  isPassing(error) && !['sqlState', 'severity', 'type'].some((field) => field in Object(error));

/** A slow statement is as silent as a dead connection, and only the server can tell which it is. Returns how to stop. */
export function watchSilence({ progress, isLost, fail }: Watched): () => void {
  const stopped = new AbortController();
  async function watch(): Promise<void> {
    let [seen, since, strikes] = [progress(), Date.now(), 0];
    for (;;) {
      await sleep(PATIENCE.checkEvery, undefined, { signal: stopped.signal, ref: false });
      const now = progress();
      if (now === undefined || now !== seen) [seen, since, strikes] = [now, Date.now(), 0];
      else if (Date.now() - since >= PATIENCE.silence) {
        return fail(new Error(`a statement gave no answer for ${PATIENCE.silence / 1000} s`));
      } else {
        strikes = (await isLost().catch(isServerGone)) ? strikes + 1 : 0;
        if (strikes >= STRIKES && progress() === seen && !stopped.signal.aborted) {
          return fail(new PassingError('the connection went silent in mid-statement'));
        }
      }
    }
  }
  // Only stopping rejects.
  watch().catch(() => {});
  return () => stopped.abort();
}
