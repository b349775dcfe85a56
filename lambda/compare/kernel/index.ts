// The loops that touch every row. This is AssemblyScript: TypeScript with WebAssembly's number types.
// `node --import tsx local/kernel.ts` compiles it into ../kernel-binary.ts.
export * from './cells';
export * from './records';
export * from './table';
