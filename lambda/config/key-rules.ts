// Keys are matched part by part, so the lists that name them must be equally long.
import { counted } from '../model/figures.ts';
import { TABLE_ROLES, type WrittenPipeline } from '../model/pipeline.ts';
import type { Problem } from './problems.ts';

function unequal(role: string, key: string[], otherRole: string, other: string[], remedy = ''): Problem {
  return {
    path: [role, 'key'],
    fault: `has ${counted(key.length, 'part')}, while that of ${otherRole} has ${other.length}, so they cannot be compared`,
    accepted: `one entry for each of ${other.join(', ')}, in that order${remedy}`,
  };
}

export function* keyProblems(written: WrittenPipeline, pipeline: WrittenPipeline): Iterable<Problem> {
  const keyed = TABLE_ROLES.flatMap((role) => (pipeline[role]?.key ? [{ role, key: pipeline[role].key }] : []));
  const truth = pipeline.business?.key;
  const comparable = keyed.filter(({ role }) => role !== 'business' && pipeline[role]?.rowsPerBusinessRow !== 'many');
  const blamed = comparable.findLast(({ role }) => written[role]?.key);
  if (truth && blamed && !comparable.some(({ key }) => key.length === truth.length)) {
    const remedy = '; a roll-up takes no key, and finer rows take rowsPerBusinessRow: many under raw';
    yield unequal(blamed.role, blamed.key, 'business', truth, remedy);
  }

  const inMessages = pipeline.kafka?.key;
  const [first] = keyed;
  if (inMessages && first && !keyed.some(({ key }) => key.length === inMessages.length))
    yield unequal('kafka', inMessages, first.role, first.key);
}
