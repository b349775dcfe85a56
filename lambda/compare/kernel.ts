// One comparison's instance of the WebAssembly in kernel/, where each function is described.
import { FILLED, TRAYS, WORK } from './format.ts';
import { KERNEL_BASE64 } from './kernel-binary.ts';

interface KernelFunctions {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };
  hasCellOf(rows: number, bytes: number, longest: number): number;
  packFields(rows: number, base: number, flagOfNull: number): void;
  packNumbers(rows: number, base: number, width: number, scale: number): number;
  packDoubles(rows: number): void;
  packWord(rows: number, word: number): void;
  packOnes(rows: number): void;
  readBinaryTimes(rows: number, base: number, microsPerUnit: number, target: number): void;
  readSameDay(rows: number, base: number, known: number, target: number): number;
  beginRecords(rows: number, records: number, stride: number, from: number, to: number): number;
  spoolRecords(rows: number, records: number, stride: number, side: number): number;
  emptyTray(place: number): void;
  mostPlaces(rows: number): number;
  emptySlots(bytes: number): void;
  keyCount(): number;
  enterRecords(side: number, from: number, to: number): number;
  nextCommon(from: number): number;
  nextUnequal(from: number): number;
}

interface KernelCalls {
  spillBlock(partition: number, address: number, bytes: number): void;
  collectRepeat(first: number, side: number, record: number): void;
}

// TypeScript declares it only among a browser's globals.
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: { host: KernelCalls }) => { exports: KernelFunctions };
};

const PAGE_BYTES = 65_536;
let compiled: object | undefined;
/** V8 answers each new memory with a full collection of garbage, which costs more than a small comparison. */
const idle: Kernel[] = [];

export class Kernel {
  readonly run: KernelFunctions;
  /** Set by whoever is about to call the function that uses it. */
  host: Partial<KernelCalls> = {};
  /** Views of its memory, which `reserve` may replace. */
  bytes!: Buffer;
  view!: DataView;
  words!: Int32Array;
  doubles!: Float64Array;

  private hasGrown = false;

  static take(): Kernel {
    return idle.pop() ?? new Kernel();
  }

  private constructor() {
    compiled ??= new WebAssembly.Module(Buffer.from(KERNEL_BASE64, 'base64'));
    const host: KernelCalls = {
      spillBlock: (partition, address, bytes) => this.host.spillBlock?.(partition, address, bytes),
      collectRepeat: (first, side, record) => this.host.collectRepeat?.(first, side, record),
    };
    this.run = new WebAssembly.Instance(compiled, { host }).exports;
    this.makeViews();
  }

  /** Makes room for so many bytes at WORK. */
  reserve(bytes: number): void {
    const lacking = WORK + bytes - this.bytes.length;
    if (lacking <= 0) return;
    this.hasGrown = true;
    this.run.memory.grow(Math.ceil((lacking + bytes / 2) / PAGE_BYTES));
    this.makeViews();
  }

  /** It may then serve another comparison, so nothing of this one may touch it again. */
  release(): void {
    this.bytes.fill(0, FILLED, TRAYS);
    this.host = {};
    if (!this.hasGrown) idle.push(this);
  }

  private makeViews(): void {
    const { buffer } = this.run.memory;
    this.bytes = Buffer.from(buffer);
    this.view = new DataView(buffer);
    this.words = new Int32Array(buffer);
    this.doubles = new Float64Array(buffer);
  }
}
