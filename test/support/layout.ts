// The rules of lambda/'s layout. Each takes the tree, and returns one line for each breach.
import { posix } from 'node:path';
import { parseAst } from 'vitest/node';

const WAYS_IN = ['cli.ts', 'handler.ts', 'index.ts'];
/** A folder imports only from those after it. */
const FOLDERS = 'commands run gather sources compare keys verdict close render store alert config model'.split(' ');
const PURE_FOLDERS = ['verdict', 'keys', 'render', 'model'];
const PURE_PACKAGES = ['node:buffer', 'big.js', 'escape-html', 'luxon', 'write-excel-file/node', 'zod'];
const IMPURE_GLOBALS = [
  ...['process', 'fetch', 'WebSocket', 'console', 'crypto', 'performance', 'require', 'global', 'globalThis'],
  ...['setTimeout', 'setInterval', 'setImmediate'],
];
const IMPURE_MEMBERS = ['Date.now', 'DateTime.now', 'DateTime.local', 'Math.random', 'AbortSignal.timeout'];
/** Without an argument, these read the clock. */
const CLOCKS = ['Date', 'DateTime.utc'];
const IMPORTS = /^(Import(Declaration|Expression)|Export(Named|All)Declaration|TSImportType)$/;
const TYPES = /^(TSInterface|TSTypeAlias|Class)Declaration$/;

/** Every node, but for the names of properties. */
function nodesOf(node, found = []) {
  if (node.type) found.push(node);
  for (const [field, child] of Object.entries(node)) {
    const isName = (field === 'key' || field === 'property') && !node.computed;
    if (child && typeof child === 'object' && !isName) nodesOf(child, found);
  }
  return found;
}

const nameOf = (node) => (node.type === 'MemberExpression' ? `${node.object.name}.${node.property.name}` : node.name);

function impurityOf(node) {
  if (node.type === 'Identifier' && IMPURE_GLOBALS.includes(node.name)) return node.name;
  if (node.type === 'MemberExpression' && IMPURE_MEMBERS.includes(nameOf(node))) return nameOf(node);
  if (node.callee && node.arguments.length === 0 && CLOCKS.includes(nameOf(node.callee))) {
    return `${nameOf(node.callee)}()`;
  }
  return [];
}

function importOf(file, { type, source, importKind, exportKind }) {
  const name = source.value ?? 'a computed name';
  const isPackage = source.value !== undefined && !name.startsWith('.');
  return {
    // The kernel's compiler takes its imports without an extension.
    target: name.startsWith('.') ? posix.join(posix.dirname(file), posix.extname(name) ? name : `${name}.ts`) : name,
    isPackage,
    isLoaded: type !== 'TSImportType' && (importKind ?? exportKind) !== 'type',
  };
}

/** What a file exports, and the types that it declares for itself. */
function namesOf({ body }) {
  return body.flatMap((statement) => {
    const { type, id, declarations } = statement.declaration ?? statement;
    if (statement.type !== 'ExportNamedDeclaration' && !TYPES.test(type)) return [];
    const declared = declarations?.flatMap((one) => one.id.elements ?? one.id) ?? [id];
    return declared.flatMap((node) => node?.name ?? []);
  });
}

/** `texts` holds each file's source, by its path within lambda/. */
export function treeOf(texts) {
  return new Map(
    Object.entries(texts).map(([file, text]) => {
      const program = parseAst(file.endsWith('.ts') ? text : '', { lang: 'ts' }, file);
      const nodes = nodesOf(program);
      const imports = nodes
        .filter(({ type, source }) => IMPORTS.test(type) && source)
        .map((node) => importOf(file, node));
      return [file, { imports, impurities: nodes.flatMap(impurityOf), names: namesOf(program) }];
    }),
  );
}

const folderOf = (file) => file.split('/')[0];
const rankOf = (file) => FOLDERS.indexOf(folderOf(file));

export const strays = (tree) => [...tree.keys()].filter((file) => !WAYS_IN.includes(file) && rankOf(file) < 0);

export function upwardImports(tree) {
  return [...tree].flatMap(([file, { imports }]) =>
    imports
      .filter(({ target, isPackage }) => !isPackage && target !== '../package.json')
      .filter(({ target }) => !tree.has(target) || rankOf(target) < rankOf(file))
      .map(({ target }) => `${file} imports ${target}`),
  );
}

export function circles(tree) {
  const [found, seen] = [[], new Set()];
  function visit(file, path) {
    if (path.includes(file)) found.push([...path.slice(path.indexOf(file)), file].join(' > '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const { target } of tree.get(file)?.imports ?? []) visit(target, [...path, file]);
  }
  for (const file of tree.keys()) visit(file, []);
  return found;
}

/** One word means one thing, so no two files export the same name, or declare the same type. */
export function homonyms(tree) {
  const files = new Map();
  for (const [file, { names }] of tree) {
    for (const name of new Set(names)) files.set(name, [...(files.get(name) ?? []), file]);
  }
  return [...files].flatMap(([name, those]) => (those.length > 1 ? `${name} is in ${those.join(' and ')}` : []));
}

/** Whatever a pure file loads is held to the same rules, in whichever folder it lies. */
export function impurities(tree) {
  const pure = [...tree.keys()].filter((file) => PURE_FOLDERS.includes(folderOf(file)));
  const paths = new Map(pure.map((file) => [file, file]));
  const found = [];
  for (const [file, path] of paths) {
    const { imports, impurities } = tree.get(file);
    found.push(...impurities.map((name) => `${path} uses ${name}`));
    for (const { target, isPackage, isLoaded } of imports) {
      if (isPackage && !PURE_PACKAGES.includes(target)) found.push(`${path} uses ${target}`);
      if (isLoaded && tree.has(target) && !paths.has(target)) paths.set(target, `${path} > ${target}`);
    }
  }
  return found;
}
