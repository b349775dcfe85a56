// A row, packed into 32-bit words: the key's hash, the sections' sizes, the time, and then three sections, which
// compare word by word.
//   key:    a field for each part
//   value:  the amount, and then each of `columns` as an amount, a field, or a word that is zero for NULL and a double
//   labels: a field for each dimension, and in a sharded stage a word for the shard's number
// The sizes are in words, and take 10, 12 and 10 bits. A field is a zero for NULL, or two bytes for its length plus one
// and then its bytes, padded with zeros to a word.
//
// An amount is its significant digits and a power of ten, so that 12.50, 12.5 and 1250 cents are the same words. Its
// head holds, from the lowest bits: the currency's number (12), the four flags below, how many digits there are (8;
// never under nine), and the power (8). The digits follow, nine to a word.
//
// The kernel reads this file too, so it holds only whole numbers.

export const HEADER_WORDS = 4;
export const TIME_BYTE = 8;
export const SECTION_WORDS = 1023;
export const VALUE_WORDS = 4095;
export const LONGEST_RECORD_WORDS = 6145;

export const IS_NULL = 0x1000;
export const IS_NEGATIVE = 0x2000;
export const IN_WINDOW = 0x4000;
/** The key is looked at even if both sides agree on it: it repeats, or it or its amount holds a NULL. */
export const NEEDS_LOOK = 0x8000;
export const DIGITS_PER_WORD = 9;
export const MOST_CHARACTERS = 100;
export const MOST_AMOUNT_WORDS = 13;

export const BUSINESS = 0;
export const PARTITIONS = 256;
export const BLOCK_BYTES = 16384;
/** Blocks that began a power of two apart would all fall into the same few lines of the processor's cache. */
export const BLOCK_SPACING = 16448;

/** Records gather in a tray that stays in the cache, and go to their block together. */
export const TRAY_BYTES = 560;
export const TRAY_SPACING = 576;

// Addresses in the kernel's memory. Before FILLED, each has an entry for every row of a batch.
const WORD_FOR_EACH_ROW = 8256;
/** Doubles: a time's reading, or the value of a column. */
export const READINGS = 4096;
export const DOUBLES = READINGS + 2 * WORD_FOR_EACH_ROW;
/** Where the row's record ends so far, and where its value and its labels begin. */
export const ENDS = DOUBLES + 2 * WORD_FOR_EACH_ROW;
export const VALUES = ENDS + WORD_FOR_EACH_ROW;
export const LABELS = VALUES + WORD_FOR_EACH_ROW;
/** What goes into the amount's head. */
export const FLAGS = LABELS + WORD_FOR_EACH_ROW;
/** Where the bytes of the cell at hand begin and end. A NULL begins at -1. */
export const CELL_STARTS = FLAGS + WORD_FOR_EACH_ROW;
export const CELL_ENDS = CELL_STARTS + WORD_FOR_EACH_ROW;
/** For each side and partition, the bytes in its block and in its tray. */
export const FILLED = CELL_ENDS + WORD_FOR_EACH_ROW;
export const IN_TRAY = FILLED + 2 * PARTITIONS * 4;
/** The digits of one number are written backwards from here. */
export const DIGITS_END = IN_TRAY + 2 * PARTITIONS * 4 + 64;
export const TRAYS = DIGITS_END;
export const BLOCKS = TRAYS + 2 * PARTITIONS * TRAY_SPACING;
/** From here on lies a batch while rows are read, and a partition while they are matched. */
export const WORK = BLOCKS + 2 * PARTITIONS * BLOCK_SPACING;
