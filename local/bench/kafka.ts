// Offsets for many topics against one, and a scan against a plain consumer.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import type { Kafka } from 'kafkajs';
import type { Report } from '../../lambda/model/report.ts';
import { chooseWindows, type Window } from '../../lambda/model/window.ts';
import { countRows } from '../../lambda/sources/kafka/count.ts';
import { localFolder, repositoryRoot } from '../install/folder.ts';
import { createTopic, produceRows, withProducer } from '../seed/kafka.ts';
import { makeOrders } from '../seed/orders.ts';
import { connectKafka, startKafka } from '../servers/kafka.ts';
import { type Finished, median, runProcess, seconds, spread } from './measure.ts';

const DATE = '2026-08-14';
const [DAY] = chooseWindows({ date: DATE }, 0, 'UTC') as [Window];
const TOPICS = { count: 20, partitions: 50, messages: 1000, rounds: 21, allowedRatio: 5 };
const SCAN = { sizes: { small: 300_000, large: 3_000_000 }, partitions: 12, rounds: 3, allowedMegabytes: 300 };
const folder = join(localFolder, 'bench/kafka');

async function offsets(kafka: Kafka, broker: string): Promise<boolean> {
  const topics = Array.from({ length: TOPICS.count }, (_, index) => `topic-${index}`);
  for (const topic of topics) {
    await createTopic(kafka, topic, TOPICS.partitions);
    await produceRows(kafka, topic, makeOrders(TOPICS.messages, DAY));
  }
  const count = async (chosen: string[], method: 'offsets' | 'probe'): Promise<void> => {
    const budget = { bytes: Infinity, timeMs: Infinity };
    const stage = { source: 'bus', topics: chosen, rowsPerMessage: 1, countFrom: 'auto', budget } as const;
    const request = { stage, window: DAY, stored: { previous: [], own: [] }, method, budget, keysAreRewritten: false };
    const evidence = await countRows({ type: 'kafka', brokers: [broker] }, request, new AbortController().signal);
    if (evidence?.rows !== chosen.length * TOPICS.messages) throw new Error(`counted ${evidence?.rows} rows`);
  };
  let met = true;
  for (const method of ['offsets', 'probe'] as const) {
    const [one, all]: [number[], number[]] = [[], []];
    for (let round = 0; round < TOPICS.rounds; round++) {
      one.push(await seconds(() => count(topics.slice(0, 1), method)));
      all.push(await seconds(() => count(topics, method)));
    }
    const [oneMs, allMs] = [median(one) * 1000, median(all) * 1000];
    console.log(
      `${method}: one topic ${oneMs.toFixed(0)} ms, ${TOPICS.count} topics ${allMs.toFixed(0)} ms: ${(allMs / oneMs).toFixed(1)} times; allowed ${TOPICS.allowedRatio}`,
    );
    met &&= allMs <= oneMs * TOPICS.allowedRatio;
  }
  return met;
}

async function seedTopic(kafka: Kafka, topic: string, size: number): Promise<void> {
  await createTopic(kafka, topic, SCAN.partitions);
  const padding = 'x'.repeat(160);
  await withProducer(kafka, async (producer) => {
    for (let first = 0; first < size; first += 2000) {
      const messages = Array.from({ length: 2000 }, (_, index) => {
        const id = first + index;
        const timestamp = String(DAY.from + Math.floor(((DAY.to - DAY.from) * id) / size));
        return { key: String(id), value: `{"id":${id},"amount":"19.99","note":"${padding}"}`, timestamp };
      });
      await producer.send({ topic, messages });
    }
  });
}

async function scanProcess(broker: string, topic: string, size: number): Promise<Finished> {
  const kafka = { source: 'bus', topics: topic, countFrom: 'scan', key: 'value.id' };
  const config = join(folder, 'tieout.yaml');
  writeFileSync(
    config,
    JSON.stringify({ sources: { bus: { type: 'kafka', brokers: broker } }, pipelines: { [topic]: { kafka } } }),
  );
  const finished = await runProcess([
    join(repositoryRoot, 'dist/cli.js'),
    'run',
    '--config',
    config,
    '--date',
    DATE,
    '--json',
  ]);
  const { verdict, stages }: Report = JSON.parse(finished.stdout);
  if (verdict !== 'pass' || stages.kafka?.rows !== size) throw new Error(`the scan did not count ${size} rows`);
  return finished;
}

async function scans(kafka: Kafka, broker: string): Promise<boolean> {
  // Compiled first, so that the peer does not pay for TypeScript.
  const peer = join(folder, 'plain-consumer.mjs');
  buildSync({ entryPoints: [join(import.meta.dirname, 'peers/plain-consumer.ts')], outfile: peer, format: 'esm' });
  let met = true;
  for (const [topic, size] of Object.entries(SCAN.sizes)) {
    await seedTopic(kafka, topic, size);
    const [ours, plain]: [Finished[], number[]] = [[], []];
    for (let round = 0; round < SCAN.rounds; round++) {
      ours.push(await scanProcess(broker, topic, size));
      plain.push((await runProcess([peer, broker, topic, String(size)])).seconds);
    }
    const [times, peak] = [ours.map((run) => run.seconds), Math.max(...ours.map((run) => run.megabytes))];
    console.log(
      `${size} messages: scan ${spread(times)} in ${peak.toFixed(0)} MB; plain consumer ${spread(plain)}, ${(median(plain) / median(times)).toFixed(1)} times as long`,
    );
    met &&= median(times) <= median(plain) && peak < SCAN.allowedMegabytes;
  }
  return met;
}

export default async function benchmark(): Promise<boolean> {
  mkdirSync(folder, { recursive: true });
  const { address, stop } = await startKafka();
  try {
    const kafka = connectKafka(address);
    return [await offsets(kafka, address.broker), await scans(kafka, address.broker)].every(Boolean);
  } finally {
    await stop();
  }
}
