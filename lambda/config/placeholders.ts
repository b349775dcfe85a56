export type Placeholder = { kind: 'variable'; name: string } | { kind: 'secret'; id: string; field?: string };

const PLACEHOLDER = /\$\{(?:([A-Za-z_]\w*)|secret:([^#}]+)(?:#([^}]+))?)\}/g;

export const PLACEHOLDER_FORMS = '${VARIABLE}, ${secret:NAME} or ${secret:NAME#FIELD}';

function toPlaceholder([, name, id = '', field]: (string | undefined)[]): Placeholder {
  return name === undefined ? { kind: 'secret', id, field } : { kind: 'variable', name };
}

/** Every text in a value, however deeply it is nested. */
export function textsIn(value: unknown, path: PropertyKey[] = []): { path: PropertyKey[]; text: string }[] {
  if (typeof value === 'string') return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, index) => textsIn(item, [...path, index]));
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => textsIn(item, [...path, key]));
}

export function placeholdersIn(value: unknown): Placeholder[] {
  return textsIn(value).flatMap(({ text }) => [...text.matchAll(PLACEHOLDER)].map(toPlaceholder));
}

export function withoutPlaceholders(text: string): string {
  return text.replace(PLACEHOLDER, '');
}

/** The password as a URL spells it, found without parsing, since the URL may still hold placeholders. */
export function passwordInUrl(url: string): string {
  return /^[a-z]+:\/\/(?:\$\{[^}]*\}|[^:/])*:(.*)@/is.exec(url)?.[1] ?? '';
}

/** Fills placeholders once, so a value that looks like one stays text. In a URL's user and password it is escaped. */
export function fill(text: string, lookUp: (placeholder: Placeholder) => string): string {
  const credentialsEnd = /^[a-z]+:\/\//i.test(text) ? text.lastIndexOf('@') : -1;
  return text.replace(PLACEHOLDER, (whole, name, id, field, offset: number) => {
    const value = lookUp(toPlaceholder([whole, name, id, field]));
    return offset < credentialsEnd ? encodeURIComponent(value) : value;
  });
}
