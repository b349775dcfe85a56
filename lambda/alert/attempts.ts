// Which days runs have begun and never ended. A run that is killed cannot say why, so it says beforehand what it reads.
import type { Task } from '../model/outcome.ts';
import type { Ledger } from './ledger.ts';

/** The first of them may have been another day's doing. The next was with the day alone. */
export const MOST_DEATHS = 2;
/** In place of a day's count, once on-call has it as news. */
export const GIVEN_UP: number = MOST_DEATHS + 1;

type Agenda = Ledger['pipelines'][number];

export const agendaOf = ({ pipelines }: Ledger, pipeline: string): Agenda | undefined =>
  pipelines.find(({ name }) => name === pipeline);

export const deathsOf = (ledger: Ledger, pipeline: string, date: string): number =>
  agendaOf(ledger, pipeline)?.begun?.[date] ?? 0;

/** The runs that have died over a pipeline since one last finished any of its days. */
export const deathsInARow = (ledger: Ledger, pipeline: string): number =>
  agendaOf(ledger, pipeline)?.unended?.runs ?? 0;

export function markDeaths(ledger: Ledger, { pipeline, window: { date } }: Task, deaths: number): void {
  const agenda = agendaOf(ledger, pipeline);
  if (agenda && date) agenda.begun = { ...agenda.begun, [date]: deaths };
}

/** Counts as a death until the day's outcome is recorded. */
export function markBegun(ledger: Ledger, task: Task, runId: string): void {
  const { pipeline, window } = task;
  const agenda = agendaOf(ledger, pipeline);
  markDeaths(ledger, task, Math.min(deathsOf(ledger, pipeline, window.date ?? '') + 1, MOST_DEATHS));
  if (agenda && agenda.unended?.runId !== runId) agenda.unended = { runs: deathsInARow(ledger, pipeline) + 1, runId };
}

export function keepBegun(agenda: Agenda, isKept: (date: string) => boolean): void {
  const kept = Object.entries(agenda.begun ?? {}).filter(([date]) => isKept(date));
  agenda.begun = kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
