import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { circles, homonyms, impurities, strays, treeOf, upwardImports } from '../support/layout.ts';

describe('lambda/', () => {
  const root = join(import.meta.dirname, '../../lambda');
  const files = readdirSync(root, { recursive: true }).filter((file) => statSync(join(root, file)).isFile());
  const tree = treeOf(Object.fromEntries(files.map((file) => [file, readFileSync(join(root, file), 'utf8')])));

  test('is what these tests read', () => {
    expect(tree.get('cli.ts').imports).toContainEqual(expect.objectContaining({ target: 'commands/run.ts' }));
  });
  test('holds only the ways in and the listed folders', () => expect(strays(tree)).toEqual([]));
  test('has imports that point down the list', () => expect(upwardImports(tree)).toEqual([]));
  test('has no circle of imports', () => expect(circles(tree)).toEqual([]));
  test('gives each exported name, and each type, one meaning', () => expect(homonyms(tree)).toEqual([]));
  test('keeps verdict/, keys/, render/ and model/ from the network, files, the environment and the clock', () =>
    expect(impurities(tree)).toEqual([]));
});

describe('the rules find', () => {
  test('a loose file, and a folder that is not listed', () => {
    const tree = treeOf({ 'cli.ts': '', 'index.ts': '', 'run/a.ts': '', 'run.ts': '', 'utils/a.ts': '' });
    expect(strays(tree)).toEqual(['run.ts', 'utils/a.ts']);
  });

  test.each([
    "import { a } from 'FILE';",
    "import type { A } from 'FILE';",
    "import 'FILE';",
    "export type { A } from 'FILE';",
    "export * from 'FILE';",
    "const load = () => import('FILE');",
    "type A = import('FILE').A;",
  ])('%s when it points up', (text) => {
    const tree = treeOf({
      'config/a.ts': text.replace('FILE', '../model/b.ts'),
      'model/b.ts': text.replace('FILE', '../config/a.ts'),
    });
    expect(upwardImports(tree)).toEqual(['model/b.ts imports config/a.ts']);
  });

  test.each([
    ["'../cli.ts'", 'cli.ts'],
    ["'../../infra/stack.ts'", '../infra/stack.ts'],
    ['name', 'a computed name'],
  ])('import(%s), which leads to no folder of the list', (argument, target) => {
    const tree = treeOf({ 'cli.ts': '', 'commands/a.ts': `await import(${argument});` });
    expect(upwardImports(tree)).toEqual([`commands/a.ts imports ${target}`]);
  });

  test('a circle, though of types, and no circle in two ways to one file', () => {
    const texts = {
      'run/a.ts': "import './b.ts'; import './c.ts';",
      'run/b.ts': "import './c.ts';",
      'run/c.ts': '',
    };
    expect(circles(treeOf(texts))).toEqual([]);
    expect(circles(treeOf({ ...texts, 'run/c.ts': "import type { A } from './a.ts';" }))).toEqual([
      'run/a.ts > run/b.ts > run/c.ts > run/a.ts',
    ]);
  });

  test.each([
    ["import { readFileSync } from 'node:fs';", 'node:fs'],
    ["import 'fs';", 'fs'],
    ["await import('kafkajs');", 'kafkajs'],
    ['const { TZ } = process.env;', 'process'],
    ['const ways = { fetch };', 'fetch'],
    ['globalThis.fetch(url);', 'globalThis'],
    ['const clock = Date.now;', 'Date.now'],
    ['new Date();', 'Date()'],
    ['DateTime.now();', 'DateTime.now'],
    ['DateTime.utc();', 'DateTime.utc()'],
    ['performance.now();', 'performance'],
    ['setTimeout(work, 1);', 'setTimeout'],
    ['`${Math.random()}`;', 'Math.random'],
  ])('%s in each pure folder, and in no other', (text, name) => {
    const pure = ['verdict/checks/a.ts', 'keys/a.ts', 'render/a.ts', 'model/a.ts'];
    const tree = treeOf(Object.fromEntries([...pure, 'run/a.ts'].map((file) => [file, text])));
    expect(impurities(tree)).toEqual(pure.map((file) => `${file} uses ${name}`));
  });

  test.each([
    ['export const a = 1;', 'export async function a() {}'],
    ['export const [a, b] = [1, 2];', 'export class a {}'],
    ['export interface a {}', 'type a = string;'],
    ['interface a {}', 'class a {}'],
  ])('one name in `%s` and `%s`', (one, other) => {
    expect(homonyms(treeOf({ 'run/a.ts': one, 'store/b.ts': other }))).toEqual(['a is in run/a.ts and store/b.ts']);
  });

  test("no second meaning in a file's own function, or in a name that is only passed on", () => {
    const texts = { 'run/a.ts': 'export const a = 1;', 'run/b.ts': "function a() {} export * from './a.ts';" };
    expect(homonyms(treeOf(texts))).toEqual([]);
  });

  test('an impure file that a pure one loads, but not one whose types it reads', () => {
    const importing = (words) =>
      treeOf({ 'render/a.ts': `${words} from '../store/b.ts';`, 'store/b.ts': 'fetch(url);' });
    expect(impurities(importing('import { b }'))).toEqual(['render/a.ts > store/b.ts uses fetch']);
    expect(impurities(importing('import type { B }'))).toEqual([]);
  });

  test('nothing impure in a given time, a property, a string or a comment', () => {
    const text = "import 'node:buffer'; new Date(at); ({ fetch: plan.process, why: 'Date.now()' }); // Math.random()";
    expect(impurities(treeOf({ 'model/a.ts': text }))).toEqual([]);
  });
});
