import { type KafkaEvidence, type Report, STAGE_NAMES, type StageName } from '../../core/report.ts';
import { html, type Markup } from './markup.ts';
import { STAGE_TITLES } from './stages.ts';

function offsetTable({ offsets }: KafkaEvidence): Markup {
  return html`<table>
    <tr><th>Topic</th><th>Partition</th><th>Start offset</th><th>End offset</th></tr>
    ${offsets.map(({ topic, partition, start, end }) => html`<tr><td>${topic}</td><td>${partition}</td><td>${start}</td><td>${end}</td></tr>`)}
  </table>`;
}

function stageEvidence(name: StageName, { stages }: Report): Markup | undefined {
  const stage = stages[name];
  if (!stage) return undefined;
  return html`<h3>${STAGE_TITLES[name]} (${name})</h3>
    ${stage.notes.map((note) => html`<p>${note}</p>`)}
    ${'offsets' in stage ? offsetTable(stage) : html`<pre>${stage.statements.join(';\n')}</pre>`}`;
}

export function evidenceSection(report: Report): Markup {
  return html`<details>
    <summary>For the auditor: how each figure was obtained</summary>
    <p>Run ${report.runId}, generated ${report.generatedAt}.
      The window runs from ${report.window.from} up to, but not including, ${report.window.to}.</p>
    ${STAGE_NAMES.map((name) => stageEvidence(name, report))}
  </details>`;
}
