// What the kernel calls in TypeScript.

/** The bytes are one partition's, and may be overwritten once this returns. */
export declare function spillBlock(partition: i32, address: i32, bytes: i32): void;

/** A further record of a side's key, valid during the call. `first` is the key's first record of all. */
export declare function collectRepeat(first: i32, side: i32, record: i32): void;
