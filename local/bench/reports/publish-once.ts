// Publishes one report with the given number of differences, as a process of its own. Prints the seconds it took.
import '../../../lambda/config/parse.ts';
import type { Difference, Report } from '../../../lambda/model/report.ts';
import { chooseWindows } from '../../../lambda/model/window.ts';
import { openStore } from '../../../lambda/store/open.ts';
import fixture from '../../../test/fixtures/report-v1-full.json' with { type: 'json' };

const [folder = '', count = ''] = process.argv.slice(2);
const listedKeys = Number(count);
const stored = fixture as unknown as Required<Report>;
const comparison = { ...stored.comparison, differingKeys: listedKeys, listedKeys, breakdowns: [] };
const twoDigits = (value: number): string => String(value).padStart(2, '0');

function* differences(): Iterable<Difference> {
  for (let index = 0; index < listedKeys; index++) {
    const time = `2026-08-14T${twoDigits(index % 24)}:${twoDigits(index % 59)}:${twoDigits(index % 53)}Z`;
    const side = (whole: number): Difference['business'] => ({ copies: 1, amount: `${whole}.50`, time });
    const [business, warehouse] = [side(index % 900), side((index % 900) + 1)];
    yield {
      kind: 'changed',
      key: [String(1e14 + index)],
      currency: null,
      business,
      warehouse,
      effect: '1.00',
      dimensions: [],
    };
  }
}

// By this point a run has loaded the config's libraries and the time zone, and opened the store.
chooseWindows({}, Date.now(), stored.window.timezone);
const store = await openStore(folder, '.');

const start = performance.now();
const { publishReport } = await import('../../../lambda/run/publish.ts');
const { publishIndex } = await import('../../../lambda/run/publish-index.ts');
const report = { ...stored, comparison };
await publishReport(store, { report, differences: { [Symbol.iterator]: () => differences()[Symbol.iterator]() } });
await publishIndex(store, [report]);
console.log((performance.now() - start) / 1000);
