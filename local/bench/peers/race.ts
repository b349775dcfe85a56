// Times whole runs with keys against a rival, in alternating rounds.
import type { Report } from '../../../lambda/model/report.ts';
import { type Finished, median, runProcess, seconds, spread } from '../measure.ts';

export const ROUNDS = 7;

export function expectFound(tool: string, found: number | undefined, differingKeys: number): void {
  if (found !== differingKeys) throw new Error(`${tool} found ${found} differing keys, not ${differingKeys}`);
}

export async function runWithKeys(command: string[], differingKeys: number): Promise<Finished> {
  const finished = await runProcess(command);
  const { comparison, errors }: Report = JSON.parse(finished.stdout);
  if (errors.length > 0 || comparison?.unfinished || comparison?.findings.length)
    throw new Error(`the run did not finish: ${finished.stdout.slice(0, 5000)}`);
  expectFound('tieout', comparison?.listedKeys, differingKeys);
  return finished;
}

/** Prints both times, and returns Tieout's and how many times as fast it is. `join` returns the rows that differ. */
export async function raceJoin(
  name: string,
  command: string[],
  join: () => Promise<number>,
  differingKeys: number,
): Promise<{ seconds: number; factor: number }> {
  const [ours, theirs]: [Finished[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    ours.push(await runWithKeys(command, differingKeys));
    theirs.push(await seconds(async () => expectFound('the join', await join(), differingKeys)));
  }
  const times = ours.map((run) => run.seconds);
  const factor = median(theirs) / median(times);
  console.log(`${name}
  tieout    ${spread(times)}, at most ${Math.max(...ours.map(({ megabytes }) => megabytes)).toFixed(0)} MB
  the join  ${spread(theirs)}: tieout is ${factor.toFixed(2)} times as fast; the target is 1`);
  return { seconds: median(times), factor };
}
