import { checksOf, type Report, type Verdict } from '../core/report.ts';
import { againstLimit, periodOf, plainLines, remarks, stageLines } from './phrases.ts';

type Paint = (verdict: Verdict, text: string) => string;

/** The report as a terminal shows it. */
export function renderSummary(report: Report, location: string | undefined, paint: Paint): string {
  const badge = (verdict: Verdict): string => paint(verdict, verdict.toUpperCase().padEnd(5));
  const indented = (lines: string[]): string[] => plainLines(lines).map((line) => `       ${line}`);
  return [
    `${badge(report.verdict)}  ${report.pipeline}, ${periodOf(report)} (${report.window.timezone})`,
    ...indented(stageLines(report)),
    '',
    ...checksOf(report).flatMap(([name, check]) => [
      `${badge(check.verdict)}  ${name.padEnd(11)}${againstLimit(check)}`,
      ...indented([check.summary]),
    ]),
    ...report.skipped.map(({ check, reason }) => `-      ${check.padEnd(11)}not run: ${reason}`),
    ...indented(remarks(report)),
    ...(location ? ['', `Report: ${location}`] : []),
  ].join('\n');
}
