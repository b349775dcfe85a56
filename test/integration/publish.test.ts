import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { publishReport, readReport } from '../../lambda/run/publish.ts';
import { publishIndex } from '../../lambda/run/publish-index.ts';
import { openStore } from '../../lambda/store/open.ts';
import { makeOrders } from '../../local/seed/orders.ts';
import { createBucket } from '../support/aws.ts';
import { csvLines, difference, reconciled, sheetsOf, visibleText } from '../support/reports.ts';
import { books, DATE, DAY, runPipeline, scratchFolder, warehouse } from '../support/world.ts';

const FILES = ['differences.csv', 'report.html', 'report.json', 'report.xlsx'];
const extra = (effect, currency) => difference('extra', '1', effect, { currency });
const newFolder = () => openStore(scratchFolder(), '.');

async function publish(store, settings) {
  const result = reconciled(settings);
  const location = await publishReport(store, result);
  await publishIndex(store, [result.report]);
  return location;
}

const indexed = (page) =>
  [...page.matchAll(/class="(\w+)" href="([^"]+)\/report.html"/g)].map(([, verdict, day]) => `${day} ${verdict}`);

/** The same store, with each request noted. */
function watched(store) {
  const requests = [];
  const noting = (method) => (key, more) => requests.push(key) && store[method](key, more);
  return { ...store, requests, get: noting('get'), put: noting('put'), update: noting('update') };
}

describe.each([
  ['a folder', scratchFolder],
  ['S3', async () => (await createBucket()).uri],
])('in %s', (_, place) => {
  test('30 runs at once lose no entry', async () => {
    const root = await place();
    const days = Array.from({ length: 30 }, (_, index) => ({
      pipeline: `p${index % 10}`,
      date: ['2026-07-31', '2026-08-01', '2026-08-02'][Math.floor(index / 10)],
    }));
    await Promise.all(days.map(async (day) => publish(await openStore(root, '.'), day)));
    const store = await openStore(root, '.');
    const pages = await Promise.all(['index-2026-07.html', 'index.html', 'index-2026-08.html'].map(store.get));
    expect(indexed(pages[0] + pages[1]).sort()).toEqual(
      days.map(({ pipeline, date }) => `${pipeline}/${date} pass`).sort(),
    );
    expect(indexed(pages[2])).toEqual(indexed(pages[1]));
    expect(pages[1]).toContain('<a href="index-2026-07.html">July 2026</a>');
  });

  test("runs of one day at once leave one run's files", async () => {
    const store = await openStore(await place(), '.');
    const run = (n) => ({ runId: `run-${n}`, generatedAt: `2026-08-15T00:00:0${n}Z`, differences: [extra(`${n}.11`)] });
    await Promise.all([3, 1, 5, 2, 4].map((n) => publish(store, run(n))));
    const { runId, bridge } = await readReport(store, 'gmv', DATE);
    expect(await store.get(`gmv/${DATE}/report.html`)).toContain(runId);
    expect(await store.get(`gmv/${DATE}/differences.csv`)).toContain(bridge[0].net);
    expect(await store.get('index.html')).toContain('+5.11');
  });
});

test('a real run names its differing orders in every format', async () => {
  const orders = makeOrders(50, DAY);
  const pipeline = { business: await books(orders), aggregate: await warehouse([orders.slice(1), [orders[7]]]) };
  const { location, report } = await runPipeline(pipeline);
  const file = (name) => readFileSync(join(location, '..', name));
  const [notice, ...lines] = csvLines(file('differences.csv'));
  expect(notice).toMatchObject({ kind: 'NOTICE', id: report.coverage });
  expect(lines.map(({ kind, id, effect }) => [kind, id, effect]).sort()).toEqual([
    ['duplicated', `${orders[7].id}`, orders[7].amount],
    ['missing', `${orders[0].id}`, `-${orders[0].amount}`],
  ]);
  expect((await sheetsOf(file('report.xlsx'))).Bridge).toContainEqual([
    'Missing',
    'In the books only',
    1,
    -orders[0].amount,
  ]);
  expect(visibleText(`${file('report.html')}`)).toContain(`Missing In the books only 1 record -${orders[0].amount}`);
  expect(indexed(`${file('../../index.html')}`)).toEqual([`gmv/${DATE} ${report.verdict}`]);
});

test('a rerun leaves no stale file, and an older run replaces nothing', async () => {
  const store = await newFolder();
  const failing = { differences: [extra('4000.00')] };
  await publish(store, { ...failing, runId: 'first', generatedAt: '2026-08-15T01:00:00Z' });
  await publish(store, { runId: 'newest', generatedAt: '2026-08-15T02:00:00.500Z' });
  const location = await publish(store, { ...failing, runId: 'slow', generatedAt: '2026-08-15T02:00:00Z' });

  expect(location).toBe(`${store.root}/gmv/${DATE}/runs/slow/report.html`);
  expect(readdirSync(join(store.root, 'gmv', DATE))).toEqual([...FILES, 'runs']);
  expect(readdirSync(join(store.root, 'gmv', DATE, 'runs/first'))).toEqual(FILES);
  expect((await readReport(store, 'gmv', DATE)).runId).toBe('newest');
  expect(csvLines(await store.get(`gmv/${DATE}/differences.csv`))).toEqual([]);
  expect(indexed(await store.get('index.html'))).toEqual([`gmv/${DATE} pass`]);
});

test('the month to date is exact, by currency, and counts the days that it lacks', async () => {
  const store = await newFolder();
  const books = { EUR: '1.00', USD: '1.00' };
  await publish(store, { books, date: '2026-07-31', differences: [extra('7.00', 'EUR')] });
  await publish(store, {
    books,
    date: '2026-08-01',
    differences: [extra('90071992547409931.10', 'EUR'), extra('0.10', 'USD')],
  });
  await publish(store, { books, date: '2026-08-02', differences: [extra('0.01', 'EUR'), extra('-0.30', 'USD')] });
  await publish(store, { books, date: '2026-08-03', verdict: 'error', stages: {} });
  expect(visibleText(await store.get('index.html'))).toContain(
    '+90,071,992,547,409,931.11 EUR -0.20 USD gross 0.40 from 2 of 3 days',
  );
});

test('a window, a copy that is not the latest, and a day yet to begin change no history', async () => {
  const store = await newFolder();
  const window = { ...reconciled().report, date: null };
  await publishReport(store, { report: window, differences: [] });
  await publishIndex(store, [window]);
  await publishReport(store, reconciled(), { asLatest: false });
  await publish(store, { date: '2062-08-14', generatedAt: '2026-08-15T00:00:00Z' });
  expect(readdirSync(store.root)).toEqual(['gmv']);
  expect(readdirSync(join(store.root, 'gmv', DATE))).toEqual(['runs']);
});

test('every link leads to a file, whatever the pipelines are called', async () => {
  const store = await newFolder();
  const names = ['index.html', 'index-2026-08.html', 'a #1 100%?', 'javascript:x', '__proto__', '订单'];
  for (const pipeline of names) for (const date of ['2026-07-31', DATE]) await publish(store, { pipeline, date });
  const pages = readdirSync(store.root, { recursive: true, withFileTypes: true }).filter(
    (file) => file.isFile() && file.name.endsWith('.html'),
  );
  for (const page of pages.map(({ parentPath, name }) => join(parentPath, name))) {
    for (const [, link] of readFileSync(page, 'utf8').matchAll(/href="([^"]+)"/g)) {
      expect(readFileSync(fileURLToPath(new URL(link, pathToFileURL(page)))).length).toBeGreaterThan(0);
    }
  }
  expect(indexed(await store.get('index.html'))).toHaveLength(names.length);
  expect((await readReport(store, 'index.html', DATE)).pipeline).toBe('index.html');
});

test('the next run enters a day whose run ended before the index, across a month', async () => {
  const store = await newFolder();
  await publishReport(store, reconciled({ date: '2026-07-31', differences: [extra('4000.00')] }));
  await publish(store, { date: '2026-08-01' });
  expect(indexed(await store.get('index-2026-07.html'))).toEqual(['gmv/2026-07-31 fail']);
  expect(await store.get('gmv/2026-08-01/report.html')).toContain('2026-07-31: Fail, +8%');
});

test('requests do not grow with the history, and grow in line with the pipelines', async () => {
  async function requests(months, pipelines) {
    const store = await newFolder();
    for (let month = 7; month > 7 - months; month--)
      await publish(store, { pipeline: 'p0', date: `2026-0${month}-20` });
    const counted = watched(store);
    const results = Array.from({ length: pipelines }, (_, index) => reconciled({ pipeline: `p${index}` }));
    for (const result of results) await publishReport(counted, result);
    await publishIndex(
      counted,
      results.map(({ report }) => report),
    );
    return counted.requests.length;
  }
  const one = await requests(1, 1);
  expect(await requests(7, 1)).toBe(one);
  expect((await requests(1, 11)) - one).toBe(10 * ((await requests(1, 2)) - one));
});

test('report.json is written last, and not at all when another file is refused', async () => {
  const store = await newFolder();
  await publish(store, { runId: 'first' });
  const put = (key, body) =>
    key === `gmv/${DATE}/report.xlsx` ? Promise.reject(new Error('disk full')) : store.put(key, body);
  await expect(publishReport({ ...store, put }, reconciled({ runId: 'second' }))).rejects.toThrow('disk full');
  expect((await readReport(store, 'gmv', DATE)).runId).toBe('first');
  expect(readdirSync(join(store.root, 'gmv', DATE, 'runs/second'))).toEqual(FILES);
});

test('a format that cannot be rendered leaves a notice, and report.json is stored', async () => {
  const store = await newFolder();
  const differences = {
    [Symbol.iterator]() {
      throw new Error('the spool is gone');
    },
  };
  await expect(publishReport(store, { ...reconciled(), differences })).rejects.toThrow(
    /differences.csv could not be rendered/,
  );
  expect((await readReport(store, 'gmv', DATE)).verdict).toBe('pass');
  expect(await store.get(`gmv/${DATE}/differences.csv`)).toContain('the spool is gone');
});

test.each(['{"format":1,"entr', '{"format":2}'])(
  'a history of %s stops nothing, is named, and is kept',
  async (text) => {
    const store = await newFolder();
    const file = '.tieout/history/gmv/2026-08.json';
    await store.put(file, text);
    await expect(publish(store, {})).rejects.toThrow(`${store.root}/${file}`);
    expect(await store.get(`gmv/${DATE}/report.html`)).toContain('The earlier days could not be read.');
    expect(indexed(await store.get('index.html'))).toEqual([`gmv/${DATE} pass`]);
    expect(await store.get(file)).toBe(text);
  },
);

test('a store that refuses every read still gets the report', async () => {
  const store = await newFolder();
  const refuse = () => Promise.reject(new Error('Access Denied'));
  await publishReport({ ...store, get: refuse, update: refuse }, reconciled());
  expect(readdirSync(join(store.root, 'gmv', DATE))).toEqual([...FILES, 'runs']);
});
