export type Placeholder = { kind: 'variable'; name: string } | { kind: 'secret'; id: string; field?: string };

const PLACEHOLDER = /\$\{(?:([A-Za-z_]\w*)|secret:([^#}]+)(?:#([^}]+))?)\}/g;

export const PLACEHOLDER_FORMS = '${VARIABLE}, ${secret:NAME} or ${secret:NAME#FIELD}';

function toPlaceholder([, name, id = '', field]: (string | undefined)[]): Placeholder {
  return name === undefined ? { kind: 'secret', id, field } : { kind: 'variable', name };
}

/** Every placeholder in a value, however deeply it is nested. */
export function placeholdersIn(value: unknown): Placeholder[] {
  if (typeof value === 'string') return [...value.matchAll(PLACEHOLDER)].map(toPlaceholder);
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(placeholdersIn) : [];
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
