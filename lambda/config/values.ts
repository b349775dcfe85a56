// Each schema's error text completes the sentence "accepted: …". Numbers and booleans arrive as their source text.
import * as z from 'zod';
import { grouped } from '../model/figures.ts';

/** Given what was typed, what was probably meant. */
export type Suggest = (typed: string) => string | undefined;

/** What a file may hold where the schema alone says only "text". The JSON Schema is built from these. */
interface Form {
  pattern?: RegExp;
  /** The numbers that may stand for the text. */
  numbers?: z.core.JSONSchema.BaseSchema;
  /** Offered for completion. */
  examples?: string[];
  /** A shorter way to write a list or a mapping. */
  shorthand?: z.ZodType;
}

export const FORMS: WeakMap<object, Form> = new WeakMap();

export function writtenAs<Schema extends z.ZodType>(schema: Schema, form: Form): Schema {
  FORMS.set(schema, form);
  return schema;
}

export function writtenText(
  accepted: string,
  test: (value: string) => boolean = Boolean,
  suggest?: Suggest,
): z.ZodString {
  return z.string(accepted).trim().refine(test, { error: accepted, abort: true, params: { suggest } });
}

export function matching(pattern: RegExp, accepted: string, suggest?: Suggest): z.ZodString {
  return writtenAs(
    writtenText(accepted, (value) => pattern.test(value), suggest),
    { pattern },
  );
}

/** Keywords are read in any letter case, and in the full-width letters of an East Asian keyboard. */
export function asKeyword(value: unknown): unknown {
  return typeof value === 'string' ? value.normalize('NFKC').trim().toLowerCase() : value;
}

export function oneOf<const Choices extends readonly string[]>(...choices: Choices): z.ZodType<Choices[number]> {
  return z.preprocess(asKeyword, z.enum(choices, choices.join(', ')));
}

const TRUTH = new Map<unknown, boolean>(
  Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }),
);

export function asBoolean(value: unknown): unknown {
  return TRUTH.get(asKeyword(value)) ?? value;
}

export const yesOrNo: z.ZodType<boolean> = writtenAs(z.preprocess(asBoolean, z.boolean('true or false')), {
  shorthand: matching(new RegExp(`^(${[...TRUTH.keys()].join('|')})$`, 'i'), 'true or false'),
});

// Only plain words are split, since an expression may hold commas of its own.
const WORDS_WITH_COMMAS = /^[^\s,()[\]'"`]+(\s*,\s*[^\s,()[\]'"`]+)+$/;

/** A list, or one value standing for a list: `a` is `[a]`, and `a, b` is `[a, b]`. */
export function listOf<Item>(item: z.ZodType<Item>, most?: number): z.ZodType<Item[]> {
  const split = (entry: unknown): unknown[] =>
    typeof entry === 'string' && WORDS_WITH_COMMAS.test(entry) ? entry.split(',') : [entry];
  const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : [value]).flatMap(split);
  const list = z.array(item).min(1, 'one value, or a list of at least one');
  const limited = most === undefined ? list : list.max(most, `a list of at most ${grouped(most)} entries`);
  return writtenAs(z.preprocess(asList, limited), { shorthand: item });
}

/** A mapping that refuses keys it does not know, so that a misspelt setting cannot be ignored. */
export function section<Shape extends z.ZodRawShape>(shape: Shape, shorthand = ''): z.ZodObject<Shape, z.core.$strict> {
  const keys = Object.keys(shape).join(', ');
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? keys : `${shorthand}a mapping with the keys ${keys}`),
  });
}

/** Reports a key that is valid alone, but not beside its neighbours. */
export function objectTo(context: z.RefinementCtx, key: string, fault: string, accepted: string): void {
  context.addIssue({ code: 'custom', path: [key], message: accepted, params: { fault } });
}
