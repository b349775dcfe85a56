import { setImmediate as nextTurn } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { Source } from '../config/sources.ts';
import { isPassing, isUnreachable } from '../model/errors.ts';
import { PATIENCE, unlessAborted } from './waiting.ts';

interface Health {
  /** Set while the source is known to be down. */
  outage?: { error: unknown; restsUntil: number };
  answeredAt: number;
}

const RETRIES = 3;

// A run parses its own sources, so what it learns of them ends with it.
const healths = new WeakMap<Source, Health>();

/**
 * A source that is down is tried again as often as it is cheap to, so that it is used once it is back. One that is slow
 * to fail rests for three times as long as that took. A refused login rests longest, since repeating it can lock the account.
 */
function restAfter(error: unknown, tookMs: number): number {
  if (!isPassing(error)) return PATIENCE.rest;
  return tookMs < PATIENCE.connect / 20 ? 0 : Math.min(3 * tookMs, PATIENCE.rest);
}

/** Retries a passing fault, and shares what it learns of an outage, so that the source's other readers need not wait it out. */
export async function withRetries<Result>(
  source: Source,
  deadline: AbortSignal,
  work: () => Promise<Result>,
): Promise<Result> {
  const health = healths.get(source) ?? { answeredAt: 0 };
  healths.set(source, health);
  if (health.outage && (deadline.aborted || Date.now() < health.outage.restsUntil)) throw health.outage.error;

  const startedAt = Date.now();
  let last: { error: unknown; tookMs: number } | undefined;
  const answered = (): void => void Object.assign(health, { outage: undefined, answeredAt: Date.now() });

  async function tryOnce(): Promise<Result> {
    const triedAt = Date.now();
    try {
      const result = await work();
      answered();
      return result;
    } catch (error) {
      // Anything else that fails after the deadline was cut short by it.
      const meaningful = !deadline.aborted || (error instanceof Error && error.cause === deadline.reason);
      if (meaningful) last = { error, tookMs: Date.now() - triedAt };
      if (!deadline.aborted && !isUnreachable(error)) answered();
      throw error;
    }
  }

  function shouldRetry({ error, attemptNumber }: { error: Error; attemptNumber: number }): boolean {
    if (!isPassing(error)) return false;
    if (!isUnreachable(error)) return true;
    return !health.outage && (attemptNumber === 1 || Date.now() - startedAt < PATIENCE.connect / 2);
  }

  const options = { retries: RETRIES, minTimeout: PATIENCE.backOff, randomize: true, signal: deadline, shouldRetry };
  try {
    return await unlessAborted(deadline, pRetry(tryOnce, options));
  } catch (error) {
    if (deadline.aborted) {
      // A session that was still connecting has yet to say so.
      await nextTurn();
      throw timedOut(deadline.reason, last?.error);
    }
    if (last && isUnreachable(error) && health.answeredAt <= startedAt) {
      health.outage = { error, restsUntil: Date.now() + restAfter(error, last.tookMs) };
    }
    throw error;
  }
}

function timedOut(reason: unknown, earlier: unknown): unknown {
  if (!(earlier instanceof Error)) return reason;
  if (earlier.cause === reason) return earlier;
  return new Error(`${reason instanceof Error ? reason.message : reason}; the last try`, { cause: earlier });
}
