import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs, { type Kafka } from 'kafkajs';
import { inBatches } from './orders.ts';

export async function createTopic(kafka: Kafka, topic: string, numPartitions: number): Promise<void> {
  const admin = kafka.admin();
  await admin.connect();
  try {
    // kafkajs's own wait for leaders throws while a KRaft broker does not know the topic yet.
    await admin.createTopics({ topics: [{ topic, numPartitions }], waitForLeaders: false });
    for (let triesLeft = 50; ; triesLeft--) {
      try {
        await admin.fetchTopicOffsets(topic);
        return;
      } catch (error) {
        if (triesLeft === 0) throw error;
        await sleep(100);
      }
    }
  } finally {
    await admin.disconnect();
  }
}

/** One JSON message a row, dated by the row's `at`. */
export async function produceRows(kafka: Kafka, topic: string, rows: { id: string; at: string }[]): Promise<void> {
  const producer = kafka.producer({
    allowAutoTopicCreation: false,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  try {
    for (const batch of inBatches(rows, 1000)) {
      const messages = batch.map((row) => ({
        key: row.id,
        value: JSON.stringify(row),
        timestamp: String(Date.parse(row.at)),
      }));
      await producer.send({ topic, messages });
    }
  } finally {
    await producer.disconnect();
  }
}

/** Reads a topic from its start, as a sink would, until `count` rows have arrived. */
export async function consumeRows<Row>(kafka: Kafka, topic: string, count: number): Promise<Row[]> {
  const consumer = kafka.consumer({ groupId: `sink-${randomUUID()}`, maxWaitTimeInMs: 100 });
  const rows: Row[] = [];
  await consumer.connect();
  try {
    await consumer.subscribe({ topic, fromBeginning: true });
    await new Promise<void>((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error));
      const eachMessage = async ({ message }: kafkajs.EachMessagePayload): Promise<void> => {
        if (rows.push(JSON.parse(String(message.value))) === count) resolve();
      };
      consumer.run({ eachMessage }).catch(reject);
    });
    return rows;
  } finally {
    await consumer.disconnect();
  }
}
