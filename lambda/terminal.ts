import { styleText } from 'node:util';
import { counted } from './core/figures.ts';
import type { Verdict } from './core/report.ts';
import { renderSummary } from './render/summary.ts';
import type { Progress } from './run.ts';

const COLOURS = { pass: 'green', warn: 'yellow', error: 'magenta', fail: 'red' } as const;

function paint(verdict: Verdict, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(['bold', COLOURS[verdict]], text) : text;
}

/** Results go to standard output. Progress goes to standard error, and only when a person is watching it. */
export function terminalProgress({ json }: { json: boolean }): Progress {
  let startedAt = 0;
  const show = (line: string): void => {
    if (process.stderr.isTTY) console.error(line);
  };
  return {
    started(pipeline, { date }): void {
      startedAt = performance.now();
      show(`Reading ${pipeline}${date ? ` for ${date}` : ''}…`);
    },
    stageRead(stage, evidence): void {
      const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
      show(
        `  ${evidence ? '✓' : '✗'} ${stage}: ${evidence ? counted(evidence.rows, 'row') : 'could not be read'} (${seconds} s)`,
      );
    },
    finished({ report, location, failures }): void {
      console.log(json ? JSON.stringify(report) : `\n${renderSummary(report, location, paint)}\n`);
      for (const failure of failures) console.error(failure);
    },
  };
}
