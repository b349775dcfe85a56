import { counted, grouped } from '../../../model/figures.ts';
import type { Lag } from '../../../model/report.ts';
import type { CauseWords } from '../day.ts';
import { rowsOf } from '../reasons/words.ts';
import { resendStep } from '../resend.ts';

function timeLeft({ secondsLeft }: Lag): string {
  if (secondsLeft === null) return 'No retention by time is known to threaten them.';
  if (secondsLeft < 60) return 'Retention may delete the oldest at any moment.';
  const [hours, minutes] = [Math.floor(secondsLeft / 3600), Math.floor(secondsLeft / 60) % 60];
  return `Retention deletes the oldest in ${hours > 0 ? `${hours} h ` : ''}${minutes} min.`;
}

const RESTART_THE_SINK = "Check the sink's tasks and log, and restart it if it has stopped. Do not reset its offsets.";

/** The window's own messages have been read, but not the later ones that concern its rows. */
const laterLag: CauseWords = ({ rows = 0 }, { pipeline }) => ({
  summary: `The sink (group ${pipeline.kafka?.group}) has yet to read the newest message of ${counted(rows, 'key')}.`,
  evidence: ["Those messages came after the window's end, and the group has not committed them."],
  ruledOut: ['They are not lost: Kafka still holds them.'],
  nextSteps: [RESTART_THE_SINK],
});

export const sinkLag: CauseWords = (finding, day) => {
  const [{ rows }, { lag }, { partLog }] = [finding, day, day.stages];
  if (!lag) return laterLag(finding, day);
  return {
    summary: `The sink (group ${lag.group}) is ${counted(lag.backlog, 'message')} behind. ${timeLeft(lag)}`,
    evidence: [
      `It has not committed ${rowsOf(rows)} of this window.`,
      !!lag.blockedRows && `An open transaction keeps it from reading ${rowsOf(lag.blockedRows)}.`,
      !!lag.oldestUnreadAt && `The oldest unread message was written at ${lag.oldestUnreadAt}.`,
      partLog && `ClickHouse inserted ${rowsOf(partLog.rows)} in the window.`,
    ],
    ruledOut: [lag.expired === 0 && 'The unread rows are not lost: Kafka still holds them.'],
    nextSteps: [
      lag.blockedRows
        ? 'Find the open transaction (kafka-transactions.sh describe-producers), and restart its producer or abort it.'
        : RESTART_THE_SINK,
      lag.secondsLeft !== null && "If it cannot catch up in time, raise the topic's retention.ms first.",
      'The day is checked again each night, and clears once the rows have arrived.',
    ],
  };
};

export const sinkLoss: CauseWords = ({ rows, basis }, day) => {
  const {
    stages: { kafka, partLog },
    flow: { lookup, missing },
    lag,
  } = day;
  return {
    summary: `${rowsOf(rows)} that reached Kafka never arrived in ClickHouse.`,
    evidence: [
      partLog && `Kafka received ${rowsOf(kafka?.rows)}, and ClickHouse inserted ${grouped(partLog.rows)}.`,
      !!lookup?.found && `A scan found ${counted(lookup.found, 'key')} in Kafka that ClickHouse lacks.`,
      !!lag?.expired && `Retention deleted ${counted(lag.expired, 'message')} before the sink read them.`,
      basis === 'inferred' && 'They may only be late: the lag of the sink (kafka.group) is not known.',
    ],
    ruledOut: [
      'The producer did not lose these rows: Kafka counted them.',
      basis === 'observed' &&
        !lag?.expired &&
        "They are not waiting in Kafka: the sink's group has committed past them.",
    ],
    nextSteps: [
      basis === 'inferred' && "Check the lag of the sink's consumer group.",
      "Look in the sink's log and dead-letter topic for records that it skipped, and for a reset of its offsets.",
      'If it inserts through a Distributed table, see that system.distribution_queue is empty: rows there still arrive.',
      // Changes that left no key missing are mended as their own cause says.
      !(kafka?.changes && missing?.value === 0) &&
        resendStep(
          day,
          lag?.expired
            ? 'Send the missing rows again from the books.'
            : 'Insert the missing rows from Kafka before retention deletes them.',
        ),
    ],
  };
};

export const sinkReadsAborted: CauseWords = ({ rows = 0 }, { stages: { kafka, partLog, raw } }) => ({
  summary: `The sink wrote the ${rowsOf(rows)} of aborted transactions.`,
  evidence: [
    `Kafka holds ${counted(kafka?.rows ?? 0, 'committed row')} and ${grouped(rows)} aborted; ClickHouse inserted ${grouped(partLog?.rows ?? 0)}.`,
    raw?.repeatedRows === rows &&
      (partLog?.rows ?? 0) - (kafka?.rows ?? 0) < rows &&
      'The table holds as many repeats, which rows that crossed midnight can hide in that count. A restart of the sink would leave them too.',
  ],
  ruledOut: [kafka?.repeatedRows === 0 && 'The committed messages hold no repeat.'],
  nextSteps: [
    "Set isolation.level=read_committed on the sink's consumer; the Java default reads aborted records.",
    'Remove the rows that differences.csv lists as duplicated or extra.',
  ],
});
