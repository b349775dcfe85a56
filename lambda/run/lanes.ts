// Runs a plan's tasks a few at a time, and shares the time among them.
import { setMaxListeners } from 'node:events';
import { OutOfTimeError } from '../model/errors.ts';
import { isAskedFor, type Task } from '../model/outcome.ts';

type Work = Pick<Task, 'reason'>;

interface Lane {
  task: Work;
  limit: AbortController;
}

const isExtra = (task: Work): boolean => !isAskedFor(task);

/**
 * A task may take all the time that no other needs. The longest-running is stopped only when those that wait would
 * otherwise get less than half an equal share. Extras never stop one of the run's own tasks, and are left for the
 * next night if the time is up before they start. `work` must not throw.
 */
export async function inLanes<Item extends Work>(
  tasks: Item[],
  { lanes, deadline }: { lanes: number; deadline: number },
  work: (task: Item, limit: AbortSignal) => Promise<void>,
): Promise<void> {
  const running = new Set<Lane>();
  const started: Promise<void>[] = [];
  let laneFreed = (): void => {};

  // A stopped task gives up its lane at once, since storing its report may be what is slow.
  const stop = (lane: Lane): void => {
    lane.limit.abort(new OutOfTimeError());
    running.delete(lane);
    laneFreed();
  };
  const at = (instant: number, act: () => void): NodeJS.Timeout | undefined =>
    Number.isFinite(instant) ? setTimeout(act, Math.max(0, instant - Date.now())) : undefined;
  let timeIsUp = Date.now() >= deadline;
  const end = at(deadline, () => {
    timeIsUp = true;
    running.forEach(stop);
  });

  for (const extras of [false, true]) {
    const queue = tasks.filter((task) => isExtra(task) === extras);
    const leastShare = (deadline - Date.now()) / 2 / (1 + (queue.length - 1) / lanes);
    for (const [index, task] of queue.entries()) {
      if (running.size >= lanes) {
        const longest = [...running].find((lane) => isExtra(lane.task) === extras);
        const latestStart = deadline - leastShare * (1 + (queue.length - index - 1) / lanes);
        const timer = longest && at(latestStart, () => stop(longest));
        await new Promise<void>((resolve) => {
          laneFreed = resolve;
        });
        clearTimeout(timer);
      }
      if (timeIsUp && extras) break;
      const lane = { task, limit: new AbortController() };
      // Every connection of every stage listens.
      setMaxListeners(0, lane.limit.signal);
      running.add(lane);
      if (timeIsUp) stop(lane);
      started.push(
        work(task, lane.limit.signal).then(() => {
          if (running.delete(lane)) laneFreed();
        }),
      );
    }
  }
  await Promise.all(started);
  clearTimeout(end);
}
