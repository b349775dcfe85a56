// In a file without imports, the bundler writes these into the loops that use them.
export const SPACE = 32;
export const DASH = 45;
export const DOT = 46;
export const ZERO = 48;
export const NINE = 57;
