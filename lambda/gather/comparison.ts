import pLimit from 'p-limit';
import { type Compared, compareRows, type Subject, unfinishedComparison } from '../compare/bridge.ts';
import { Currencies } from '../compare/currencies.ts';
import type { Side } from '../compare/holdings.ts';
import { Intake, type Matching } from '../compare/intake.ts';
import { Kernel } from '../compare/kernel.ts';
import { Spool } from '../compare/spool.ts';
import type { RowLayout } from '../model/cells.ts';
import { describeError } from '../model/errors.ts';
import type { Evidence, TableEvidence } from '../model/evidence.ts';
import { isSharded, type TableRole, type TableStage } from '../model/pipeline.ts';
import type { Comparison } from '../model/report.ts';
import { shardName } from '../model/shards.ts';
import { columnFaults, unlikeCell } from '../sources/sql/comparable.ts';
import type { RowStream } from '../sources/sql/row-stream.ts';
import { type Deferred, deferred } from './deferred.ts';
import type { Reading } from './reading.ts';

/** Comparisons of more rows take turns, so that a process needs temporary disk for only one of them. */
const LARGE_ROWS = 5_000_000;
const largeTurns = pLimit(1);

interface Turn {
  begun: Promise<void>;
  giveUp(): void;
}

interface RunningSide extends Side {
  layout: Deferred<RowLayout>;
  /** Settles once every row is in, with the stage's totals. */
  read: Deferred<TableEvidence>;
  statements: string[];
}

const newSide = (spool: Spool, stage: TableStage | undefined): RunningSide => ({
  spool,
  intakes: [],
  shards: isSharded(stage) ? [] : undefined,
  layout: deferred(),
  read: deferred(),
  statements: [],
});

/**
 * One pipeline's comparison, while it runs. Each table announces its stream once it knows its types, and reads its rows
 * once the other side has too. The first failure ends it for all.
 */
export class RunningComparison {
  private readonly reading: Reading;
  private readonly against: Comparison['against'];
  private readonly sides: [RunningSide, RunningSide];
  private readonly kernel = Kernel.take();
  private readonly currencies = new Currencies();
  private readonly taken = new Map<TableStage, Promise<Intake | undefined>>();
  private readonly stop = new AbortController();
  /** Settles when the comparison is over, with the reason if it failed. */
  private readonly ended = deferred<string>();
  private readonly counted = deferred<void>();
  private mostRows = -1;
  private summing = false;
  private turn: Turn | undefined;

  constructor(reading: Reading, against: Comparison['against']) {
    this.reading = reading;
    this.against = against;
    this.sides = [
      newSide(new Spool(this.kernel, 0), reading.pipeline.business),
      newSide(new Spool(this.kernel, 1), reading.pipeline[against]),
    ];
    const expire = (): void => this.end('the run reached its time limit');
    reading.deadline.addEventListener('abort', expire);
    void this.ended.promise.then(() => reading.deadline.removeEventListener('abort', expire));
    if (reading.deadline.aborted) expire();
  }

  needs(role: TableRole): boolean {
    return role === 'business' || role === this.against;
  }

  announce(role: TableRole, { layout }: RowStream): void {
    this.sideOf(role).layout.resolve(layout);
  }

  /** `rows` is a table's count, times its stage's shards. */
  expect(rows: number): void {
    this.mostRows = Math.max(this.mostRows, rows);
    this.counted.resolve();
    if (this.mostRows > LARGE_ROWS) this.turn ??= this.takeTurn();
    else {
      this.turn?.giveUp();
      this.turn = undefined;
    }
  }

  /**
   * Settles when the session is no longer needed, and never rejects. Undefined when the comparison has ended, perhaps in
   * mid-stream. A shard's rows are read once, however often its session is tried.
   */
  readRows(role: TableRole, shard: TableStage, stream: RowStream, addsUp: boolean): Promise<Intake | undefined> {
    const failed = (error: unknown): undefined =>
      this.fail(
        `the ${role} rows${this.sideOf(role).shards ? ` in ${shardName(shard)}` : ''} could not be compared`,
        error,
      );
    const taken = this.taken.get(shard) ?? this.takeIn(role, shard, stream, addsUp).catch(failed);
    this.taken.set(shard, taken);
    return Promise.race([taken, this.ended.promise.then(() => undefined)]);
  }

  /** Every shard's rows have been read. */
  complete(role: TableRole, totals: TableEvidence): void {
    this.sideOf(role).read.resolve(totals);
  }

  end(reason: string): void {
    if (this.stop.signal.aborted) return;
    this.ended.resolve(reason);
    this.stop.abort();
    for (const { spool } of this.sides) spool.close();
    this.kernel.release();
  }

  /** Settles by the deadline, and never rejects. With the rows come `stages` that were read in their snapshot. */
  async finish(totals: Pick<Evidence['stages'], TableRole>): Promise<Compared & { stages?: Evidence['stages'] }> {
    const { pipeline } = this.reading;
    const { sides, against } = this;
    const { business, aggregate } = totals;
    if (!business || !aggregate) {
      this.end('there are no totals to bridge');
      return { bridge: [], differences: [] };
    }
    const subject = (): Subject => ({
      against,
      keyNames: pipeline.business?.key ?? [],
      statements: [...new Set(sides.flatMap(({ statements }) => statements))],
      hasAmount: pipeline.business?.amount !== undefined,
      business,
      aggregate,
    });
    const compare = async (): Promise<Compared & { stages: Evidence['stages'] }> => {
      const [books, warehouse] = await Promise.all([sides[0].read.promise, sides[1].read.promise]);
      const stages = { business: { ...business, ...books }, [against]: { ...totals[against], ...warehouse } };
      const read = {
        ...(await this.matching()),
        sides,
        warehouse,
        summing: this.summing,
        margin: pipeline.timingMargin,
      };
      return { ...(await compareRows({ ...subject(), ...stages }, read, this.stop.signal)), stages };
    };
    const compared = await Promise.race([
      compare().catch((error) => this.fail('the rows could not be matched', error)),
      this.ended.promise,
    ]);
    this.end('the rows could not be matched');
    return typeof compared === 'object' ? compared : unfinishedComparison(subject(), await this.ended.promise);
  }

  private sideOf(role: TableRole): RunningSide {
    return this.sides[role === 'business' ? 0 : 1];
  }

  private async matching(): Promise<Matching> {
    const layouts = await Promise.all([this.sides[0].layout.promise, this.sides[1].layout.promise]);
    return { layouts, window: this.reading.window, currencies: this.currencies, kernel: this.kernel };
  }

  private fail(what: string, error: unknown): undefined {
    this.end(`${what}: ${describeError(error, this.reading.credentials.secrets).replace(/\.$/, '')}`);
  }

  /** A fault of the configuration, which no later night will mend, is an error. */
  private checkColumns(role: TableRole, { source }: TableStage, own: RowLayout, [books, warehouse]: RowLayout[]): void {
    const [one, other] = role === 'business' ? [own, warehouse] : [books, own];
    const faults = columnFaults(one?.columns ?? [], other?.columns ?? [], this.against);
    if (faults.length === 0 || this.stop.signal.aborted) return;
    this.reading.errors.push({ stage: role, source, message: describeError(faults.join('. ')) });
    this.end('some of the columns are of types that cannot be compared');
  }

  private async takeIn(
    role: TableRole,
    shard: TableStage,
    stream: RowStream,
    addsUp: boolean,
  ): Promise<Intake | undefined> {
    const side = this.sideOf(role);
    const matching = await this.matching();
    this.checkColumns(role, shard, stream.layout, matching.layouts);
    const unlike = unlikeCell(stream.layout, await side.layout.promise, shard);
    if (unlike) throw new Error(`${unlike} has another kind of type than in another shard; cast it to one type in all`);
    if (role !== 'business' && (await stream.sumsRows())) this.summing = true;
    // A turn that is free is taken at once, since waiting for a count would leave the books' server idle.
    if (this.mostRows < 0 && largeTurns.activeCount + largeTurns.pendingCount === 0) this.turn ??= this.takeTurn();
    if (!this.turn) await this.counted.promise;
    await this.turn?.begun;
    if (this.stop.signal.aborted) return undefined;

    const intake = new Intake(stream.layout, matching, side.spool, { shard: side.shards?.length, addsUp });
    side.intakes.push(intake);
    side.shards?.push(shardName(shard));
    side.statements.push(stream.statement);
    await stream.read((batch) => {
      this.stop.signal.throwIfAborted();
      intake.take(batch);
    });
    return intake;
  }

  private takeTurn(): Turn {
    const [begun, givenUp] = [deferred<void>(), deferred<void>()];
    void largeTurns(() => {
      begun.resolve();
      return Promise.race([this.ended.promise, givenUp.promise]);
    });
    return { begun: begun.promise, giveUp: givenUp.resolve };
  }
}
