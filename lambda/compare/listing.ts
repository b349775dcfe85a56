import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Difference, SideOfKey } from '../model/report.ts';

/** With the heading and a notice, they fit the 1,048,576 rows of a sheet in Excel. */
export const MOST_LISTED_KEYS = 1_000_000;
const MOST_SORTED = 20_000;
const BATCH_CHARACTERS = 65_536;
/** Compressing costs as much as finding a difference does, so it waits until memory calls for it. */
const MOST_PLAIN_BYTES = 32e6;

// Differences are kept as texts, each ended by a NUL: as objects or as JSON they would cost several times as much.
const END = '\0';

/** A user's text is marked, which tells it from NULL; the rare one that holds a NUL is escaped. */
function packText(text: string | null): string {
  if (text === null) return END;
  return text.includes(END) ? JSON.stringify(text) + END : `'${text}${END}`;
}

const unpackText = (text: string): string | null => (text[0] === '"' ? JSON.parse(text) : text ? text.slice(1) : null);

const packSide = (side: SideOfKey | null): string =>
  side ? side.copies + END + (side.amount ?? '') + END + side.time + END : END;

function pack({ kind, key, currency, business, warehouse, effect, dimensions, columns = [] }: Difference): string {
  let packed = kind + END;
  for (const part of key) packed += packText(part);
  packed += packText(currency) + packSide(business) + packSide(warehouse) + effect + END;
  for (const value of dimensions) packed += packText(value);
  for (const column of columns)
    packed += column.index + END + packText(column.name) + packText(column.business) + packText(column.warehouse);
  return packed + END;
}

/** Every difference has the shape of the `first`. */
function unpack(batch: string, first: Difference): Difference[] {
  const fields = batch.split(END);
  let at = 0;
  const next = (): string => fields[at++] as string;
  const text = (): string | null => unpackText(next());
  const side = (copies = next()): SideOfKey | null =>
    copies ? { copies: Number(copies), amount: next() || null, time: next() } : null;
  const differences: Difference[] = [];
  while (at < fields.length - 1) {
    const difference: Difference = {
      kind: next() as Difference['kind'],
      key: first.key.map(text),
      currency: text(),
      business: side(),
      warehouse: side(),
      effect: next(),
      dimensions: first.dimensions.map(text),
    };
    for (let index = next(); index; index = next()) {
      difference.columns ??= [];
      difference.columns.push({ index: Number(index), name: text() ?? '', business: text(), warehouse: text() });
    }
    differences.push(difference);
  }
  return differences;
}

const timeOf = ({ business, warehouse }: Difference): number => Date.parse((business ?? warehouse)?.time ?? '');

/** The differences, in the order of their time while they are few, and compressed when they are many. */
export class Listing implements Iterable<Difference> {
  private readonly plain: Buffer[] = [];
  private readonly compressed: Buffer[] = [];
  private recent = '';
  private first: Difference | undefined;
  private count = 0;
  private bytes = 0;

  add(difference: Difference): void {
    this.first ??= difference;
    this.count++;
    this.recent += pack(difference);
    if (this.recent.length < BATCH_CHARACTERS) return;
    const batch = Buffer.from(this.recent);
    this.recent = '';
    this.bytes += batch.length;
    if (this.bytes <= MOST_PLAIN_BYTES) this.plain.push(batch);
    // The copy lets go of the larger buffer that zlib wrote into.
    else this.compressed.push(Buffer.from(deflateRawSync(batch, { level: 1 })));
  }

  *[Symbol.iterator](): Iterator<Difference> {
    if (this.count > MOST_SORTED) return yield* this.asFound();
    const timed = Array.from(this.asFound(), (difference) => ({ time: timeOf(difference), difference }));
    for (const { difference } of timed.sort((a, b) => a.time - b.time)) yield difference;
  }

  private *asFound(): Generator<Difference> {
    const { first } = this;
    if (!first) return;
    for (const batch of this.plain) yield* unpack(batch.toString(), first);
    for (const batch of this.compressed) yield* unpack(inflateRawSync(batch).toString(), first);
    yield* unpack(this.recent, first);
  }
}
