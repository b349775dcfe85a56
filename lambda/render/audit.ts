// How each figure was obtained: the auditor's part of the page, and the workbook's evidence sheet.
import { grouped, money } from '../model/figures.ts';
import {
  type Amount,
  type Comparison,
  type Erasures,
  type PartLogFigures,
  type Report,
  STAGE_NAMES,
  type TableFigures,
} from '../model/report.ts';
import { kafkaAudit } from './audit/kafka.ts';
import { type AuditSection, count, type Fact, fact, type StageAudit } from './audit/section.ts';
import { describeRows } from './phrases.ts';
import { STAGE_TITLES, SYSTEMS } from './wording.ts';

const ERASURE_MEANINGS: Record<Erasures['meaning'], (rows: string) => string> = {
  repeats: (rows) => `${rows}, all of them repeats`,
  upperBound: (rows) => `${rows}; at most this many were repeats`,
  unknown: () => 'not known',
};

const sums = (label: string, amounts: Amount[] | undefined): Fact[] =>
  fact(label, amounts?.map(({ amount, currency }) => money(amount, currency)).join('; '));

function tableAudit(stage: TableFigures): StageAudit {
  const { erased } = stage;
  return {
    facts: [
      ...sums('Total', stage.amounts),
      ...sums('Total without signs', stage.grossAmounts),
      ...count('Rows without an amount', stage.nullAmounts || undefined),
      ...count('Rows without a key', stage.nullKeys || undefined),
      ...count('Repeated rows', stage.repeatedRows),
      ...sums('Their amounts, without signs', stage.repeatedRows ? stage.repeatedAmounts : undefined),
      ...count('Keys with conflicting rows', stage.conflictingKeys || undefined),
      ...fact('Rows erased by merges', erased && ERASURE_MEANINGS[erased.meaning](grouped(erased.rows))),
      ...count('Zero or repeated, dropped on insert', erased?.zeroOrRepeatedRows || undefined),
      ...count('Rows that the filter leaves out', erased?.filteredRows || undefined),
    ],
    notes: [...stage.doubts, ...(erased?.notes ?? [])],
    statements: [...stage.statements, ...(erased?.statements ?? [])],
  };
}

function partLogAudit(stage: PartLogFigures): StageAudit {
  const facts = [
    ...count('Rows of dropped retries, left out', stage.droppedRetryRows),
    ...count('Collapsed on insert, included', stage.collapsedRows || undefined),
  ];
  return { facts, notes: [], statements: stage.statements };
}

function runFacts({ runId, generatedAt, window, producedBy }: Report): Fact[] {
  return [
    ['Run', runId],
    ['Generated', generatedAt],
    ['Window', `${window.from} up to, but not including, ${window.to} (${window.timezone})`],
    ['Tieout version', producedBy?.version ?? 'not recorded'],
    ['Configuration SHA-256', producedBy?.configHash ?? 'not recorded'],
  ];
}

function comparisonFacts(comparison: Comparison | undefined): Fact[] {
  if (!comparison) return [];
  return [
    ['Key', comparison.keyNames.join(', ')],
    ['Compared with', `${STAGE_TITLES[comparison.against]} (${SYSTEMS[comparison.against]})`],
    ['Records that differ', comparison.unfinished ? 'not known' : grouped(comparison.differingKeys)],
    ...count('Records of zero that the table dropped', comparison.droppedZeroKeys),
  ];
}

export function auditSections(report: Report): AuditSection[] {
  const { comparison, forensics, deduplication, signals = [] } = report;
  const stages = STAGE_NAMES.flatMap((name): AuditSection[] => {
    const title = `${STAGE_TITLES[name]} (${SYSTEMS[name]})`;
    const stage = report.stages[name];
    const errors = report.errors.filter((error) => error.stage === name);
    const unread = errors.map(({ source, message }) => `Not read from ${source}: ${message}`);
    if (!stage) return errors.length > 0 ? [{ title, facts: [], notes: unread, statements: [] }] : [];
    const own = 'offsets' in stage ? kafkaAudit(stage) : 'amounts' in stage ? tableAudit(stage) : partLogAudit(stage);
    const notes = [...new Set([...unread, ...stage.notes, ...own.notes])];
    return [{ ...own, title, facts: [['Count', describeRows(stage)], ...own.facts], notes }];
  });
  const others = [
    { title: 'Comparison of records', facts: comparisonFacts(comparison), from: [comparison] },
    { title: 'Repeated writes', facts: [], from: [forensics, deduplication] },
    { title: 'Early warnings', facts: [], from: signals },
  ].map(({ title, facts, from }) => {
    const statements = [...new Set(from.flatMap((source) => source?.statements ?? []))];
    return { title, facts, notes: [], statements };
  });
  return [
    { title: 'This run', facts: runFacts(report), notes: [], statements: [] },
    ...stages,
    ...others.filter(({ facts, statements }) => facts.length + statements.length > 0),
  ];
}
