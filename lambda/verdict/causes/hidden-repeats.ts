// Rows that are inserted after midnight hide as many repeats in the sink's count, so a few need other evidence.
import { carriesChanges, comparesInserted } from '../measure/traces.ts';
import { type Facts, FEWEST_TELLING_ROWS } from './facts.ts';

/** A change can be sent again in another form, and compaction removes a first copy. */
function isEachOnceInKafka(facts: Facts): boolean {
  const { flow, stages, laterRepeats } = facts;
  const noneInTopic = flow.topicRepeats?.count.possible.high === 0 && laterRepeats?.rows === 0;
  return noneInTopic && !stages.kafka?.compactedMessages && !carriesChanges(facts);
}

/** A few identical copies that the count does not show, if Kafka lacks them and no backfill wrote to the table. */
export function hiddenRepeats(facts: Facts): number {
  const { gainedBySink = -1, missing, repeats, forensics, stages } = facts;
  if (gainedBySink < 0 || gainedBySink >= repeats || repeats >= FEWEST_TELLING_ROWS || missing) return 0;
  const isBackfilled = stages.partLog?.notes.some(({ code }) => code.includes('backfills'));
  const areCopies = forensics?.differingKeys === 0 && comparesInserted(facts) && !isBackfilled;
  return areCopies && isEachOnceInKafka(facts) ? repeats : 0;
}
