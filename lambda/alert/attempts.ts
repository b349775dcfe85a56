// Which days runs have begun and never ended. A run that is killed cannot say why, so it says beforehand what it reads.
import type { Task } from '../model/outcome.ts';
import { addDays } from '../model/window.ts';
import type { Ledger } from './ledger.ts';

/** The first of them may have been another day's doing. The next was with the day alone. */
export const MOST_DEATHS = 2;

type Agenda = Ledger['pipelines'][number];

export const agendaOf = ({ pipelines }: Ledger, pipeline: string): Agenda | undefined =>
  pipelines.find(({ name }) => name === pipeline);

export const deathsOf = (ledger: Ledger, pipeline: string, date: string): number =>
  agendaOf(ledger, pipeline)?.begun?.[date] ?? 0;

/** A pipeline whose days kill one run after another will kill tonight's too. */
export function deathsInARow(ledger: Ledger, pipeline: string, lastNight: string): number {
  const [own = 0, before = 0, beforeThat = 0] = [0, -1, -2].map((days) =>
    deathsOf(ledger, pipeline, addDays(lastNight, days)),
  );
  return own + before + (before && beforeThat);
}

export function markBegun(ledger: Ledger, { pipeline, window: { date } }: Task, times?: number): void {
  const agenda = agendaOf(ledger, pipeline);
  if (agenda && date) agenda.begun = { ...agenda.begun, [date]: times ?? deathsOf(ledger, pipeline, date) + 1 };
}

export function keepBegun(agenda: Agenda, isKept: (date: string) => boolean): void {
  const kept = Object.entries(agenda.begun ?? {}).filter(([date]) => isKept(date));
  agenda.begun = kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
