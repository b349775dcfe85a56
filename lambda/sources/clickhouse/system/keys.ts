// Reads sorting and partition keys as system.tables prints them.

const TOKEN = /'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`|[^'`]/gs;
// Equal results mean equal arguments. Hashes collide too rarely to move a ratio, and a collision loses a row anyway.
const KEEPS_APART = /^(?:tuple|toString|\w*Hash(?:32|64|128)|farmFingerprint64|xxh3|halfMD5|MD5|SHA\d+)?\((.*)\)$/s;

export const bare = (sql: string): string => sql.replace(/[\s`"]/g, '');

export const columnsOf = (sql: string): string[] =>
  bare(sql.replace(/'[^']*'/g, '')).match(/[\p{L}_][\p{L}\d_]*(?![\p{L}\d_(])/gu) ?? [];

/** The expressions of a list. None when its brackets do not pair up, as in the middle of `f(a) + g(b)`. */
export function splitList(list: string): string[] {
  const expressions = [''];
  let depth = 0;
  for (const [token] of list.matchAll(TOKEN)) {
    depth += token === '(' || token === '[' ? 1 : token === ')' || token === ']' ? -1 : 0;
    if (depth < 0) return [];
    expressions.push(token === ',' && depth === 0 ? '' : expressions.pop() + token);
  }
  return expressions.map((expression) => expression.trim()).filter(Boolean);
}

/** What two rows have in common when they agree in these expressions. */
export function fixedBy(expressions: string[]): string[] {
  return expressions.flatMap((expression) => [
    bare(expression),
    ...fixedBy(splitList(KEEPS_APART.exec(expression)?.[1] ?? '')),
  ]);
}
