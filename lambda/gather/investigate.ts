import Big from 'big.js';
import { amountIn, currenciesOf, type Investigation, type Stages, type Summing } from '../model/report.ts';
import { withSession } from '../sources/connect.ts';
import type { Inquire } from './inquire.ts';
import { attempt, type Reading } from './reading.ts';

const hasRepeats = ({ raw }: Stages): boolean =>
  Boolean(raw?.repeatedRows || (raw?.erased?.meaning === 'repeats' && raw.erased.rows));

/** Totals that agree can still hide a doubled payment behind a doubled refund, once merges have erased the rows. */
function mayBeAmplified({ pipeline }: Reading, stages: Stages): boolean {
  const { business, raw, aggregate } = stages;
  if (!raw || !aggregate) return false;
  const { erased } = raw;
  const mayHideRepeats =
    !pipeline.raw?.version && (erased?.meaning === 'unknown' || Boolean(erased?.rows || erased?.zeroOrRepeatedRows));
  const differs = (currency: string | null): boolean =>
    !Big(amountIn(business?.amounts, currency)).eq(amountIn(aggregate.amounts, currency));
  return (
    hasRepeats(stages) ||
    mayHideRepeats ||
    (business !== undefined && currenciesOf([business, aggregate]).some(differs))
  );
}

async function readSumming({ pipeline }: Reading, inquire: Inquire): Promise<Summing | undefined> {
  const { summingEngineOf } = await import('../sources/clickhouse/investigation/engines.ts');
  const [raw, aggregate] = await Promise.all(
    (['raw', 'aggregate'] as const).map((role) => {
      const stage = pipeline[role];
      return (
        stage &&
        inquire(stage.source, `The ${role} stage's engine could not be read`, (session) =>
          summingEngineOf(session, stage),
        )
      );
    }),
  );
  return raw || aggregate ? { raw: raw ?? null, aggregate: aggregate ?? null } : undefined;
}

/** Supporting evidence from the warehouse. What cannot be read is left out or marked, and is never an error. */
export async function investigate(
  reading: Reading,
  stages: Stages,
  warnings: Promise<Investigation['signals']>,
): Promise<Investigation> {
  const notInvestigated: string[] = [];
  const inquire: Inquire = async (name, otherwise, read) => {
    const { evidence, failure } = await attempt(reading, name, (source) =>
      withSession(source, reading.window, reading.deadline, read),
    );
    if (failure !== undefined) notInvestigated.push(`${otherwise}: ${failure.replace(/\.$/, '')}.`);
    return evidence;
  };
  const [signals, summing, ofRepeats] = await Promise.all([
    warnings,
    mayBeAmplified(reading, stages) ? readSumming(reading, inquire) : undefined,
    hasRepeats(stages)
      ? import('./repeats.ts').then(({ investigateRepeats }) => investigateRepeats(reading, stages, inquire))
      : undefined,
  ]);
  return {
    ...ofRepeats,
    ...(summing && { summing }),
    ...(signals && { signals }),
    ...(notInvestigated.length > 0 && { notInvestigated: notInvestigated.sort() }),
  };
}
