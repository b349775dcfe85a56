// fixtures/store-v1 is a store as the command of d875c07 wrote it, less the copies under runs/. Never regenerate it:
// every later release must carry on from it. It holds three nights of `monthOfOrders([2, 3])`:
//   1 August passed;
//   2 August failed and was paged, so its incident is open;
//   3 August failed under --no-page, so its page is owed.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { run } from '../../lambda/run/run.ts';
import { createPager } from '../support/aws.ts';
import { august, monthOfOrders, nightAfter, reportsBeside } from '../support/nights.ts';
import { writeConfig } from '../support/world.ts';

const FIXTURE = join(import.meta.dirname, '../fixtures/store-v1');
const OLD_TOPIC = 'arn:aws:sns:us-east-1:123456789012:on-call';
const OPEN = 'tieout/pipeline/gmv/2026-08-02';
const OWED = 'tieout/pipeline/gmv/2026-08-03';

async function upgraded() {
  const [{ pipeline, mend }, pager] = [await monthOfOrders([2, 3]), await createPager()];
  const configFile = writeConfig(pipeline);
  const path = (...names) => reportsBeside(configFile, ...names);
  const read = (...names) => readFileSync(path(...names), 'utf8');
  cpSync(FIXTURE, path(), { recursive: true });
  // Tests share moto, so each needs a topic of its own.
  writeFileSync(path('.tieout/ledger.json'), read('.tieout/ledger.json').replace(OLD_TOPIC, pager.arn));

  /** The run on the morning after a day of August, and the pages that it sent. */
  async function night(day, options = {}) {
    const variables = { TIEOUT_PAGER: pager.arn, TIEOUT_REPORTS: path() };
    const outcomes = await run({ configFile, variables, scheduledAt: nightAfter(day), ...options });
    expect(outcomes.flatMap(({ failures }) => failures)).toEqual([]);
    return {
      days: outcomes.map(({ reason, report }) => `${reason} ${report.date.slice(-2)} ${report.verdict}`),
      pages: (await pager.pages()).map(({ json }) => json),
    };
  }
  return { night, mend, read };
}

const recoveryOf = (incidentKey) => ({ kind: 'recovery', incidentKey, resolves: [incidentKey] });

test('the open incident is not paged again, the owed page goes once, and each recovers under its key', async () => {
  const { night, mend } = await upgraded();
  expect(await night(4)).toMatchObject({
    days: ['lastNight 04 pass', 'recheck 02 fail', 'recheck 03 fail'],
    pages: [{ kind: 'page', severity: 'fail', incidentKey: OWED, stillOpen: [{ date: august(2), verdict: 'fail' }] }],
  });
  expect(await night(5)).toEqual({ days: ['lastNight 05 pass', 'recheck 02 fail', 'recheck 03 fail'], pages: [] });

  await mend(2);
  expect((await night(6)).pages).toMatchObject([recoveryOf(OPEN)]);
  await mend(3);
  expect((await night(7)).pages).toMatchObject([recoveryOf(OWED)]);
  expect(await night(8)).toEqual({ days: ['lastNight 08 pass'], pages: [] });
});

test('an incident that is mended before the first new night recovers under its old key', async () => {
  const { night, mend } = await upgraded();
  await mend(2);
  expect((await night(3, { date: august(2) })).pages).toMatchObject([recoveryOf(OPEN)]);
});

test('once the days are too old to recheck, the owed page is made from the old report, and goes once', async () => {
  const { night } = await upgraded();
  const { days, pages } = await night(11);
  expect(days.filter((day) => !day.endsWith('pass'))).toEqual(['owed 03 fail']);
  expect(days).toContain('catchUp 04 pass');
  expect(pages).toMatchObject([{ kind: 'page', severity: 'fail', incidentKey: OWED }]);
  expect(pages[0].text).toContain('The dashboard shows 450.00 and the books 500.00');
  expect(await night(12)).toEqual({ days: ['lastNight 12 pass'], pages: [] });
});

test('the index lists the old days beside a new one, and their reports stay as they were', async () => {
  const { night, read } = await upgraded();
  await night(4, { date: august(4) });
  for (const page of ['index.html', 'index-2026-08.html']) {
    const links = read(page).matchAll(/class="(\w+)" href="gmv\/2026-08-(\d\d)\/report.html"/g);
    expect([...links].map(([, verdict, day]) => `${day} ${verdict}`)).toEqual([
      '01 pass',
      '02 fail',
      '03 fail',
      '04 pass',
    ]);
  }
  for (const file of [1, 2, 3].flatMap((day) => ['json', 'html'].map((type) => `gmv/${august(day)}/report.${type}`))) {
    expect(read(file), file).toBe(readFileSync(join(FIXTURE, file), 'utf8'));
  }
});
