import { type Document, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { ConfigError } from '../errors.ts';
import { type Pipeline, sourceNamesOf, withInheritance } from './pipeline.ts';
import { fill, type Placeholder, placeholdersIn } from './placeholders.ts';
import { describeProblem, type Path, type Problem } from './problems.ts';
import { ruleProblems } from './rules.ts';
import { configSchema, type WrittenConfig } from './schema.ts';
import { mapSourceTexts, type Source, sourceSchema } from './sources.ts';

/** Sources keep their placeholders, so a Config holds no secret that the file does not. */
export interface Config extends Omit<WrittenConfig, 'pipelines'> {
  pipelines: Pipeline[];
}

export type Variables = Record<string, string | undefined>;

export interface ParseOptions {
  /** Keeps only the pipeline of this name, and the sources that it reads. */
  pipeline?: string | undefined;
  /** When given, a `${VARIABLE}` that is not among them is an error. */
  variables?: Variables;
  /** Rules of the caller's own, over the whole file. */
  moreProblems?(file: WrittenConfig): Problem[];
}

function toProblems(error: z.ZodError | undefined, prefix: Path = []): Problem[] {
  return (error?.issues ?? []).flatMap(({ path, message: accepted, ...issue }) =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => ({ path: [...prefix, ...path, key], fault: 'is not a known key', accepted }))
      : [{ path: [...prefix, ...path], accepted }],
  );
}

function readYaml(text: string, file: string, lineCounter: LineCounter): { document: Document; value: unknown } {
  // Pretty errors quote the line, which may hold a password.
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, logLevel: 'error' });
  // An unknown tag is only a warning, yet it drops the start of a value such as `!cancelled`.
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const { line } = lineCounter.linePos(error.pos[0]);
    const hint = 'quote a value that starts with a symbol, or that holds ", " or "${" inside { } or [ ]';
    const reason =
      error.code === 'DUPLICATE_KEY'
        ? 'a key is given twice'
        : `${error.code.toLowerCase().replaceAll('_', ' ')}; check the indentation, and ${hint}`;
    throw new ConfigError(`${file}, line ${line}: not valid YAML: ${reason}`);
  }
  // Numbers stay as written: a limit must not round, and a password of 007 must keep its zeros.
  visit(document, {
    Scalar(_, node): void {
      if (typeof node.value === 'number') node.value = node.source;
    },
  });
  try {
    return { document, value: document.toJS() };
  } catch {
    throw new ConfigError(`${file}: not valid YAML: an alias cannot be resolved; quote a value that starts with "*"`);
  }
}

function variableProblems(name: string, source: Source, variables: Variables): Problem[] {
  const unset = Object.entries(source).flatMap(([key, value]) =>
    placeholdersIn(value).flatMap((placeholder) =>
      placeholder.kind === 'variable' && variables[placeholder.name] === undefined
        ? [
            {
              path: ['sources', name, key],
              fault: `${placeholder.name} is not set`,
              accepted: 'a variable of the environment',
            },
          ]
        : [],
    ),
  );
  if (unset.length > 0) return unset;
  const lookUp = (placeholder: Placeholder): string =>
    (placeholder.kind === 'variable' && variables[placeholder.name]) || '';
  const filled = mapSourceTexts(source, (text) => (text.includes('${secret:') ? text : fill(text, lookUp)));
  return toProblems(sourceSchema.safeParse(filled).error, ['sources', name]);
}

function select(written: WrittenConfig, only: string | undefined): Config {
  const names = Object.keys(written.pipelines);
  if (only !== undefined && !names.includes(only)) {
    throw new ConfigError(`pipeline: got "${only}"; accepted: ${names.join(', ')}`);
  }
  // The rules have established that every table stage is complete.
  const pipelines = Object.entries(written.pipelines)
    .filter(([name]) => only === undefined || name === only)
    .map(([name, pipeline]) => ({ name, ...withInheritance(pipeline) }) as Pipeline);
  const used = pipelines.flatMap(sourceNamesOf);
  const sources = Object.fromEntries(Object.entries(written.sources).filter(([name]) => used.includes(name)));
  return { ...written, sources, pipelines };
}

export function parseConfig(text: string, file: string, options: ParseOptions = {}): Config {
  const lines = new LineCounter();
  const { document, value } = readYaml(text, file, lines);
  const refusal = (problems: Problem[]): ConfigError =>
    new ConfigError(problems.map((problem) => describeProblem(problem, file, document, lines)).join('\n'));

  const parsed = configSchema.safeParse(value);
  if (!parsed.success) throw refusal(toProblems(parsed.error));
  const broken = ruleProblems(parsed.data);
  if (broken.length > 0) throw refusal(broken);

  const config = select(parsed.data, options.pipeline);
  const { variables, moreProblems } = options;
  const problems = [
    ...Object.entries(config.sources).flatMap(([name, source]) =>
      variables ? variableProblems(name, source, variables) : [],
    ),
    ...(moreProblems?.(parsed.data) ?? []),
  ];
  if (problems.length > 0) throw refusal(problems);
  return config;
}
