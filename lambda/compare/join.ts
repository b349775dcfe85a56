import { setImmediate } from 'node:timers/promises';
import { PARTITIONS, type Spool } from './spool.ts';
import { type Collector, Table } from './table.ts';

const WORDS_BETWEEN_PAUSES = 500_000;

/** Matches the business's spool with the warehouse's. It pauses often, so that the deadline's timer and other pipelines get their turn. */
export async function join<Group>(spools: Spool[], collector: Collector<Group>, stop: AbortSignal): Promise<void> {
  const table = new Table(collector);
  let sincePause = 0;
  for (let partition = 0; partition < PARTITIONS; partition++) {
    for (const [side, spool] of spools.entries()) {
      for (let block = 0; block < spool.blockCount(partition); block++) {
        table.makeRoom();
        const words = spool.readBlock(partition, block, table.words, table.used);
        table.enter(side, words);
        sincePause += words;
        if (sincePause < WORDS_BETWEEN_PAUSES) continue;
        sincePause = 0;
        await setImmediate();
        stop.throwIfAborted();
      }
    }
    table.sample();
    table.drain();
  }
}
