// After a run, sets the report of each day of the past week beside that day's truth.
import type { Outcome } from '../../lambda/model/outcome.ts';
import type { Report } from '../../lambda/model/report.ts';
import { daysAfter } from './clock.ts';
import type { Night } from './job.ts';
import { misstatedFigures, unsaidOutage } from './misstatements.ts';
import type { DayPlan } from './plan.ts';
import { type Judged, nameOf, WATCHED_DAYS } from './score.ts';
import type { Shop } from './shop.ts';
import { type PipelineName, type Shown, standingOf } from './truth.ts';

const PIPELINES: PipelineName[] = ['orders', 'payments'];

export class Observer {
  private readonly shop: Shop;
  private readonly firstDay: string;
  /** How many faults each day had when the job last had the chance to see them. */
  private readonly faultsSeen = new Map<string, number>();

  constructor(shop: Shop, firstDay: string) {
    [this.shop, this.firstDay] = [shop, firstDay];
  }

  /** One for each outcome, in their order, and then the week's other days. */
  async daysOf(plan: DayPlan, { outcomes, stored }: Night): Promise<Judged[]> {
    const failures = outcomes.flatMap((outcome) => outcome.failures);
    if (failures.length > 0) throw new Error(`The job could not deliver: ${failures.join(' ')}`);
    const read = outcomes.map(({ report }) => ({
      pipeline: report.pipeline as PipelineName,
      date: report.date as string,
    }));
    const unread = Array.from({ length: WATCHED_DAYS }, (_, index) => daysAfter(plan.date, -1 - index))
      .flatMap((date) => PIPELINES.map((pipeline) => ({ pipeline, date })))
      .filter((day) => day.date >= this.firstDay && !read.map(nameOf).includes(nameOf(day)));
    const days = [...read, ...unread];
    const since = days.map(({ date }) => date).sort()[0] as string;
    const [orders, payments] = await Promise.all(PIPELINES.map((name) => this.shop[name].dashboardSince(since)));
    return days.map(({ pipeline, date }, index) =>
      this.judged(plan, stored(pipeline, date), outcomes[index], { orders, payments }[pipeline]?.get(date) ?? []),
    );
  }

  private judged(plan: DayPlan, report: Report, outcome: Outcome | undefined, dashboard: Shown[]): Judged {
    const [pipeline, date] = [report.pipeline as PipelineName, report.date as string];
    const [name, day] = [nameOf({ pipeline, date }), this.shop[pipeline].truth.on(date)];
    const standing = standingOf(pipeline, day, dashboard);
    if (!standing.ties && day.faults.length === 0) throw new Error(`The script's truth is wrong: ${name} does not tie`);

    const outage = pipeline === 'payments' ? this.shop.payments.outage : undefined;
    const hindrance = outage?.kind ?? (plan.troubles.some(({ delaysBooks }) => delaysBooks) ? 'behind' : undefined);
    const isFresh = outcome !== undefined && !outcome.inconclusive;
    const isFirst = day.faults.length !== this.faultsSeen.get(name);
    if (isFresh || !hindrance) this.faultsSeen.set(name, day.faults.length);
    // A fail that cannot be decided again stands, with the figures that it had.
    const mayBeOld = hindrance || (outcome?.inconclusive && report.verdict === 'fail');
    return {
      pipeline,
      date,
      isRead: outcome !== undefined,
      isFresh,
      isLookedBack: outcome?.reason === 'lookBack',
      isFirst,
      hindrance,
      verdict: report.verdict,
      hop: report.diagnosis?.hop,
      breaches: standing.breaches,
      faults: [...day.faults],
      misstatements: [
        ...(mayBeOld ? [] : misstatedFigures(report, day, standing)),
        ...(outage && isFresh ? unsaidOutage(report, outage) : []),
      ],
    };
  }
}
