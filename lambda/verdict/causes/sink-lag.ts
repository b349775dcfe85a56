import { counted } from '../../model/figures.ts';
import { beyondNoise, type Cause, type Lag } from '../../model/report.ts';
import type { Facts } from './facts.ts';

function timeLeft({ secondsLeft }: Lag): string {
  if (secondsLeft === null) return 'No retention by time is known to threaten them.';
  if (secondsLeft < 60) return 'Retention may delete the oldest at any moment.';
  const [hours, minutes] = [Math.floor(secondsLeft / 3600), Math.floor(secondsLeft / 60) % 60];
  return `Retention deletes the oldest in ${hours > 0 ? `${hours} h ` : ''}${minutes} min.`;
}

export function sinkLag({ stages: { kafka, partLog }, checks }: Facts): Cause | undefined {
  const lag = kafka?.lag;
  const somethingIsAmiss = Object.values(checks).some(({ verdict }) => verdict !== 'pass');
  if (!lag || !somethingIsAmiss || !beyondNoise(lag.windowRows, kafka.rows)) return undefined;
  return {
    id: 'sink-lag',
    summary: `The sink (group ${lag.group}) is ${counted(lag.backlog, 'message')} behind. ${timeLeft(lag)}`,
    basis: 'observed',
    evidence: [
      `It has not committed ${counted(lag.windowRows, 'row')} of this window.`,
      ...(lag.blockedRows ? [`An open transaction keeps it from reading ${counted(lag.blockedRows, 'row')}.`] : []),
      ...(lag.oldestUnreadAt ? [`The oldest unread message was written at ${lag.oldestUnreadAt}.`] : []),
      ...(partLog ? [`ClickHouse inserted ${counted(partLog.rows, 'row')} in the window.`] : []),
    ],
    ruledOut: lag.expired === 0 ? ['The unread rows are not lost: Kafka still holds them.'] : [],
    nextSteps: [
      lag.blockedRows
        ? 'Find the open transaction (kafka-transactions.sh describe-producers), and restart its producer or abort it.'
        : "Check the sink's tasks and log, and restart it if it has stopped. Do not reset its offsets.",
      ...(lag.secondsLeft === null ? [] : ["If it cannot catch up in time, raise the topic's retention.ms first."]),
      'The day is checked again each night, and clears once the rows have arrived.',
    ],
  };
}
