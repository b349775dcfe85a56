import type { Report } from '../../model/report.ts';
import type { AuditSection } from '../audit/section.ts';
import { auditSections } from '../audit.ts';
import { html, type Markup } from './markup.ts';
import { folded, table } from './parts.ts';

function section({ title, facts, notes, table: [heads, ...rows] = [], statements }: AuditSection): Markup {
  return html`<h3>${title}</h3>
    <dl>${facts.map(([label, text]) => html`<dt>${label}</dt><dd>${text}</dd>`)}</dl>
    ${notes.map((note) => html`<p>${note}</p>`)}
    ${heads && table(heads, rows)}
    ${statements.length > 0 && html`<pre>${statements.join(';\n\n')}</pre>`}`;
}

export function evidenceSection(report: Report): Markup {
  return folded('For the auditor: how each figure was obtained', auditSections(report).map(section));
}
