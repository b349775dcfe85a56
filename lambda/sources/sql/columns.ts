import type { TableStage } from '../../model/pipeline.ts';
import { columnOrExpression } from './names.ts';
import type { Column, SqlSession } from './session.ts';
import { isNumber, requireTime } from './written-time.ts';

export interface TimeColumn extends Column {
  /** Goes with every window on it: see `SqlSession.ownRows`. */
  ownRows?: string | undefined;
}

export interface AmountColumn extends Column {
  /** As the configuration has it. */
  written: string;
}

export interface StageColumns {
  time: TimeColumn;
  amount?: AmountColumn;
  keys: Column[];
}

/** Asks the server for the types, which decide how bounds are written and how amounts are summed. */
export async function describeStage(session: SqlSession, stage: TableStage, from: string): Promise<StageColumns> {
  const selected = [stage.time, stage.amount, stage.deleted, ...(stage.key ?? [])]
    .filter((text) => text !== undefined)
    .map((text, index) => `${columnOrExpression(text, session.dialect)} AS tieout_${index}`);
  const [time, ...others] = await session.describe(`SELECT ${selected.join(', ')} FROM ${from}`);
  if (!time) throw new Error('the server did not describe the time column');

  const amount = stage.amount ? others.shift() : undefined;
  if (amount && !isNumber(amount)) {
    const advice = amount.typeName.startsWith('AggregateFunction')
      ? 'wrap it in finalizeAggregation()'
      : 'cast it to a decimal';
    throw new Error(`amount (${stage.amount}) is of type ${amount.typeName}; ${advice}`);
  }
  // MySQL would read the text 'true' as false, and say nothing.
  const deleted = stage.deleted ? others.shift() : undefined;
  if (deleted && deleted.kind !== 'exact' && deleted.kind !== 'boolean') {
    const advice = `write a condition, such as ${stage.deleted} = 'true' or ${stage.deleted} IS NOT NULL`;
    throw new Error(`deleted (${stage.deleted}) is of type ${deleted.typeName}; ${advice}`);
  }
  await requireTime(session, stage, time);
  return {
    time: { ...time, ownRows: await session.ownRows?.(stage.table) },
    amount: amount && { ...amount, written: stage.amount ?? '' },
    keys: others,
  };
}
