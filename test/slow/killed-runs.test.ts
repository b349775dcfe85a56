import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { august } from '../support/nights.ts';
import { nightsOf, shop } from '../support/shop.ts';

/** The signal that ended the run. */
async function dyingRun(options, deadly) {
  const args = ['--import', 'tsx', 'test/support/dying-run.ts', JSON.stringify({ ...options, deadly })];
  return (await once(spawn(process.execPath, args, { stdio: 'ignore' }), 'exit'))[1];
}

test("a missed day that kills runs stops neither last night's page nor the other days, and is given up with a page", async () => {
  const { pipeline, refund } = await shop();
  const { night, optionsFor, told, latest } = await nightsOf({ gmv: pipeline }, { concurrency: 1 });
  await night(9);
  await Promise.all([refund(9), refund(11), refund(12)]);

  expect(await dyingRun(optionsFor(12), august(10))).toBe('SIGKILL');
  expect(await told()).toEqual([`page fail tieout/pipeline/gmv/${august(12)}`]);
  expect(await dyingRun(optionsFor(13), august(10))).toBe('SIGKILL');
  expect(await told()).toEqual([`summary fail tieout/summary/gmv/${august(9)}..${august(11)}`]);
  expect(latest(13).verdict).toBe('pass');

  const { pages } = await night(14);
  expect(pages).toMatchObject([{ json: { severity: 'error', text: expect.stringContaining('keep being killed') } }]);
  expect(await night(15)).toMatchObject({
    read: expect.not.arrayContaining([expect.stringContaining(' 10 ')]),
    told: [],
  });
  expect((await night(15, { date: august(10) })).told).toEqual([`recovery recovered tieout/run/${august(10)}`]);
});

test('a pipeline whose every day kills the run comes last, after the pages and the index, and pages itself', async () => {
  const { pipeline, refund } = await shop();
  const { optionsFor, told, latest, path } = await nightsOf({ huge: pipeline, gmv: pipeline }, { concurrency: 1 });
  await Promise.all([refund(10), refund(11)]);
  for (const day of [10, 11]) expect(await dyingRun(optionsFor(day), 'huge')).toBe('SIGKILL');
  expect(await told()).toEqual([`page fail tieout/pipeline/gmv/${august(11)}`]);

  expect(await dyingRun(optionsFor(12), 'huge')).toBe('SIGKILL');
  expect(await told()).toEqual([
    `outage error tieout/run/${august(11)}`,
    `page fail tieout/pipeline/gmv/${august(10)}`,
  ]);
  expect(latest(12).verdict).toBe('pass');
  expect(readFileSync(path(12, '../../index.html'), 'utf8')).toContain(`gmv/${august(12)}/report.html`);
});
