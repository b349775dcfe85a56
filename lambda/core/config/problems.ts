import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type LineCounter } from 'yaml';

export type Path = PropertyKey[];

export interface Problem {
  path: Path;
  /** What is wrong. Without it, the message gives the value found, or says that there is none. */
  fault?: string;
  accepted: string;
}

// These may hold a password.
const NEVER_QUOTED: PropertyKey[] = ['sources', 'password', 'url'];

interface Place {
  path: Path;
  offset: number;
  node: unknown;
}

/** Follows the path for as far as the file has it. */
function locate(document: Document, path: Path): Place {
  const place: Place = { path: [], offset: 0, node: document.contents };
  for (const step of path) {
    const parent = isAlias(place.node) ? place.node.resolve(document) : place.node;
    // One value may stand for a list, and a ratio for { ratio }.
    if ((step === 0 && !isSeq(parent)) || (step === 'ratio' && isScalar(parent))) continue;
    const pair = isMap(parent)
      ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === step)
      : undefined;
    place.node = isSeq(parent) ? parent.items[Number(step)] : pair?.value;
    const start = pair?.key ?? place.node;
    if (isNode(start)) place.offset = start.range?.[0] ?? place.offset;
    place.path.push(step);
  }
  return place;
}

function whatWasFound({ node, path }: Place): string {
  if (node === undefined) return 'is missing';
  if (isMap(node)) return 'got a mapping';
  if (isSeq(node)) return node.items.length > 0 ? 'got a list' : 'is empty';
  if (node === null || (isScalar(node) && node.value === null)) return 'is empty';
  const mayHoldPassword = path.slice(-2).some((step) => NEVER_QUOTED.includes(step));
  return isScalar(node) && !mayHoldPassword ? `got ${JSON.stringify(node.value)}` : 'is not valid';
}

export function describeProblem(problem: Problem, file: string, document: Document, lines: LineCounter): string {
  const place = locate(document, problem.path);
  // In { }, a comma or a missing space turns part of a password into a key without a value.
  const isFragment = problem.fault !== undefined && place.path[0] === 'sources' && place.node === null;
  const key =
    (isFragment ? place.path.with(-1, '(a word without a value)') : place.path).map(String).join('.') || 'the file';
  const { line } = lines.linePos(place.offset);
  return `${file}, line ${line}: ${key}: ${problem.fault ?? whatWasFound(place)}; accepted: ${problem.accepted}`;
}
