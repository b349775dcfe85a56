// What really happened, counted row by row, and held against the default limits.
import { repeatsIn, total } from './play.ts';
import { DESIGNS } from './table.ts';

const worth = (rows) => total(rows, (row) => row.amount);

export function truthOf({ books, due, sent, delivered, refill }, { final }, { engine, kafka }) {
  const shown = new Set(final.map((row) => row.id));
  // Under a version, no row of a deleted order is a row of the day.
  const deleted = new Set(delivered.filter((row) => row.gone).map((row) => row.id));
  const repeats = repeatsIn(delivered.filter((row) => !deleted.has(row.id)));
  const deviation = worth(final) - worth(books);
  const ownGain = delivered.length - sent.length;
  const isBeyondForSink = (gain) => gain * 20 > sent.length || -gain * 100 > sent.length;
  const isBeyond = {
    deviation: Math.abs(deviation) * 100 > Math.abs(worth(books)),
    duplicates: repeats * 20 > books.length || (!!kafka?.hasKey && repeatsIn(sent) * 20 > new Set(sent).size),
    // The limit is on a count of inserts, in which a refill is no fault, but stands in for as many lost rows.
    ingestion: !!kafka && isBeyondForSink(ownGain) && isBeyondForSink(ownGain + refill.length),
  };
  const isWhole = (rows) => rows.length === due.length && repeatsIn(rows) === 0;
  return {
    repeats,
    // A table that sums is meant to drop a key that is worth nothing.
    missing: books.filter(({ id, amount }) => !shown.has(id) && !(DESIGNS[engine].sums && amount === 0)).length,
    sent: sent.length,
    topicRepeats: repeatsIn(sent),
    inserted: delivered.length + refill.length,
    gainedBySink: ownGain + refill.length,
    deviation: deviation / 100,
    beyond: Object.keys(isBeyond).filter((check) => isBeyond[check]),
    isHealthy: isWhole(sent) && isWhole(delivered),
  };
}
