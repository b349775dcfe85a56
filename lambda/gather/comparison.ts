import pLimit from 'p-limit';
import { type Compared, compareRows, type Subject, unfinishedComparison } from '../compare/bridge.ts';
import { Currencies, Intake } from '../compare/intake.ts';
import { describeError } from '../model/errors.ts';
import type { Evidence } from '../model/evidence.ts';
import type { TableRole } from '../model/pipeline.ts';
import type { Comparison } from '../model/report.ts';
import type { RowStream } from '../sources/sql/row-stream.ts';
import type { Reading } from './reading.ts';

/** Comparisons of more rows take turns, so that a process needs temporary disk for only one of them. */
const LARGE_ROWS = 5_000_000;
const largeTurns = pLimit(1);

interface Deferred<Value> {
  promise: Promise<Value>;
  resolve(value: Value): void;
}

function deferred<Value>(): Deferred<Value> {
  let resolve: (value: Value) => void = () => {};
  const promise = new Promise<Value>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

const newSide = (): { stream: Deferred<RowStream>; intake: Deferred<Intake> } => ({
  stream: deferred(),
  intake: deferred(),
});

/**
 * One pipeline's comparison, while it runs. Each side announces its stream once it knows its types, and reads its rows
 * once it has its totals, in the same session. The first failure ends it for both.
 */
export class RunningComparison {
  private readonly reading: Reading;
  private readonly against: Comparison['against'];
  private readonly sides = { business: newSide(), warehouse: newSide() };
  private readonly currencies = new Currencies();
  private readonly intakes: Intake[] = [];
  private readonly statements = { business: [] as string[], warehouse: [] as string[] };
  private readonly stop = new AbortController();
  /** Settles when the comparison is over, with the reason if it failed. */
  private readonly ended = deferred<string>();
  private summing = false;
  private turn: Promise<void> | undefined;

  constructor(reading: Reading, against: Comparison['against']) {
    this.reading = reading;
    this.against = against;
    const expire = (): void => this.end('the run reached its time limit');
    reading.deadline.addEventListener('abort', expire);
    void this.ended.promise.then(() => reading.deadline.removeEventListener('abort', expire));
    if (reading.deadline.aborted) expire();
  }

  needs(role: TableRole): boolean {
    return role === 'business' || role === this.against;
  }

  announce(role: TableRole, stream: RowStream): void {
    this.sides[role === 'business' ? role : 'warehouse'].stream.resolve(stream);
  }

  /** Settles when the session is no longer needed, and never rejects. */
  async readRows(role: TableRole, stream: RowStream, rows: number): Promise<void> {
    const reading = this.takeIn(role, stream, rows).catch((error) =>
      this.fail(`the ${role} rows could not be compared`, error),
    );
    await Promise.race([reading, this.ended.promise]);
  }

  end(reason: string): void {
    this.ended.resolve(reason);
    this.stop.abort();
    for (const { spool } of this.intakes.splice(0)) spool.close();
  }

  /** Settles by the deadline, and never rejects. */
  async finish(totals: Pick<Evidence['stages'], TableRole>): Promise<Compared> {
    const { business, aggregate, [this.against]: warehouse } = totals;
    const { pipeline, window } = this.reading;
    if (!business || !aggregate) {
      this.end('there are no totals to bridge');
      return { bridge: [], differences: [] };
    }
    const subject = (): Subject => ({
      against: this.against,
      keyNames: pipeline.business?.key ?? [],
      statements: [...this.statements.business, ...this.statements.warehouse],
      hasAmount: pipeline.business?.amount !== undefined,
      business,
      aggregate,
    });
    const compare = async (): Promise<Compared | undefined> => {
      const intakes = await Promise.all([this.sides.business.intake.promise, this.sides.warehouse.intake.promise]);
      const read = { intakes, currencies: this.currencies.codes, summing: this.summing };
      return (
        warehouse &&
        compareRows(subject(), { ...read, warehouse, window, margin: pipeline.timingMargin }, this.stop.signal)
      );
    };
    const compared = await Promise.race([
      compare().catch((error) => this.fail('the rows could not be matched', error)),
      this.ended.promise,
    ]);
    this.end('the rows could not be matched');
    return typeof compared === 'object' ? compared : unfinishedComparison(subject(), await this.ended.promise);
  }

  private fail(what: string, error: unknown): undefined {
    this.end(`${what}: ${describeError(error, this.reading.credentials.secrets).replace(/\.$/, '')}`);
  }

  private async takeIn(role: TableRole, stream: RowStream, rows: number): Promise<void> {
    const [own, other] =
      role === 'business' ? (['business', 'warehouse'] as const) : (['warehouse', 'business'] as const);
    const { layout } = await this.sides[other].stream.promise;
    if (own === 'warehouse') this.summing = await stream.sumsRows();
    if (rows > LARGE_ROWS) await this.takeTurn();
    if (this.stop.signal.aborted) return;

    const intake = new Intake(stream.layout, layout, this.reading.window, this.currencies, rows);
    this.intakes.push(intake);
    this.statements[own].push(stream.statement);
    await stream.read((row) => intake.take(row));
    this.sides[own].intake.resolve(intake);
  }

  private takeTurn(): Promise<void> {
    this.turn ??= new Promise((begin) => {
      void largeTurns(() => {
        begin();
        return this.ended.promise;
      });
    });
    return this.turn;
  }
}
