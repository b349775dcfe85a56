import { distance } from 'fastest-levenshtein';

// What other tools call the same setting.
const OTHER_NAMES: Record<string, string> = {
  bootstrapservers: 'brokers',
  consumergroup: 'group',
  db: 'database',
  dsn: 'url',
  filter: 'where',
  host: 'url',
  primarykey: 'key',
  sql: 'query',
  ssl: 'tls',
  tz: 'timezone',
};

const bare = (name: string): string => name.toLowerCase().replace(/[\s_.-]/g, '');
const letters = (name: string): string => [...name].sort().join('');

/** The choice that a misspelt word most likely meant, if any is close. */
export function nearest(typed: string, choices: readonly string[]): string | undefined {
  const word = bare(typed);
  const gap = (choice: string): number => {
    const edits = distance(word, bare(choice));
    // Two letters swapped are one slip.
    return edits === 2 && letters(word) === letters(bare(choice)) ? 1 : edits;
  };
  const allowed = word.length > 5 ? 2 : word.length > 2 ? 1 : 0;
  const sharesStart = (choice: string): boolean =>
    Math.min(word.length, choice.length) > 2 && (word.startsWith(bare(choice)) || bare(choice).startsWith(word));
  const byGap = choices.filter((choice) => choice !== typed).toSorted((a, b) => gap(a) - gap(b));
  return byGap.find((choice) => gap(choice) <= allowed || choice === OTHER_NAMES[word]) ?? byGap.find(sharesStart);
}
