// What no one source can tell: whether a pattern matches anywhere, and whether two sides' columns can be compared.
import { grouped } from '../../model/figures.ts';
import { LIMITS } from '../../model/limits.ts';
import { comparability, type Pipeline, sourcesOf, TABLE_ROLES, type TableStage } from '../../model/pipeline.ts';
import type { DoctorFinding, Trial } from '../../model/trial.ts';
import { columnFaults, typeOfColumn } from '../../sources/sql/comparable.ts';
import type { Column } from '../../sources/sql/session.ts';

/** What the sources have said of one stage. */
export interface Sighting {
  /** For each source that listed its tables, those of each pattern. */
  matches: string[][][];
  /** The types of `columns`, once for each way in which shards have them. */
  types: Map<string, Column[]>;
}

function examinePatterns({ tables = [], ...stage }: TableStage, { matches }: Sighting): Trial[] {
  // A source that did not answer, or that has no match at all, has failed by itself.
  if (matches.length < sourcesOf(stage).length) return [];
  const unmatched = tables.filter((_, index) => matches.every((found) => found[index]?.length === 0));
  const shards = matches.flatMap((found) => [...new Set(found.flat())]).length;
  if (unmatched.length > 0 && shards > 0)
    return [{ status: 'fail', message: `tables (${unmatched.join(', ')}) matches no table that this user can see.` }];
  const message = `tables matches ${grouped(shards)} tables; the limit is ${grouped(LIMITS.shards)}.`;
  return shards > LIMITS.shards ? [{ status: 'fail', message }] : [];
}

export class Survey {
  private readonly sightings = new Map<TableStage, Sighting>();

  of(stage: TableStage): Sighting {
    const sighting = this.sightings.get(stage) ?? { matches: [], types: new Map() };
    this.sightings.set(stage, sighting);
    return sighting;
  }

  private typesOf(stage: TableStage): ReturnType<typeof typeOfColumn>[][] {
    return [...this.of(stage).types.values()].map((types) =>
      types.map((type, index) => typeOfColumn(stage.columns?.[index] ?? '', type)),
    );
  }

  private examineColumns(business: TableStage, other: TableStage, role: string): Trial[] {
    const [ours, theirs] = [this.typesOf(business), this.typesOf(other)];
    if (!business.columns || ours.length === 0 || theirs.length === 0) return [];
    const faults = new Set(ours.flatMap((own) => theirs.flatMap((others) => columnFaults(own, others, role))));
    if (faults.size > 0) return [...faults].map((message) => ({ status: 'fail', message }));
    return [{ status: 'ok', message: "The types of its columns can be compared with the business's." }];
  }

  /** For when every source has been tried. */
  conclude(pipeline: Pipeline): DoctorFinding[] {
    const { against } = comparability(pipeline);
    return TABLE_ROLES.flatMap((role) => {
      const [business, stage] = [pipeline.business, pipeline[role]];
      if (!stage) return [];
      const ofColumns = business && role === against ? this.examineColumns(business, stage, role) : [];
      const subject = `pipelines.${pipeline.name}.${role}`;
      return [...examinePatterns(stage, this.of(stage)), ...ofColumns].map((trial) => ({ subject, ...trial }));
    });
  }
}
