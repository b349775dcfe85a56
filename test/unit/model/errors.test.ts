import kafkajs from 'kafkajs';
import { expect, test } from 'vitest';
import { describeError, isPassing, isUnreachable, UnreachableError } from '../../../lambda/model/errors.ts';

test('a message carries its causes, on one line, without secrets', () => {
  const cause = new AggregateError([new Error('refused\nfor hunter2'), new Error('timed out')]);
  expect(describeError(new Error('no login', { cause }), ['', 'hunter', 'hunter2'])).toBe(
    'no login: refused for ***; timed out',
  );
});

test('a long message is cut', () => {
  expect(describeError(new Error('x'.repeat(300_000)))).toBe(`${'x'.repeat(600)}…`);
});

test('a private key is hidden, even one that is cut short', () => {
  const key = '-----BEGIN RSA PRIVATE KEY-----\nMIIEvQ\n';
  expect(describeError(new Error(`bad ${key}-----END RSA PRIVATE KEY----- and ${key}`))).toBe('bad *** and ***');
});

const coded = (code) => Object.assign(new Error('failed'), { code });
const atLogin = (cause) => new UnreachableError('', { cause });
const brokerFault = (code) => new kafkajs.KafkaJSConnectionError('Connection error', { code });

test.each([
  ['every address refuses', new AggregateError([coded('ECONNREFUSED')]), true, true],
  ['a reset in mid-result', new Error('closed', { cause: coded('ECONNRESET') }), true, false],
  ['a wrong password', atLogin(coded('28P01')), false, true],
  ['too many connections', atLogin(coded('ER_CON_COUNT_ERROR')), true, true],
  ["a replica's conflict with recovery", coded('40001'), true, false],
  ['too many ClickHouse queries', coded('202'), true, false],
  ['bad SQL', coded('ER_PARSE_ERROR'), false, false],
  ['a missing grant', coded('497'), false, false],
  ['kafkajs gave up', new kafkajs.KafkaJSNumberOfRetriesExceeded(brokerFault('ECONNRESET'), {}), true, true],
  ["a broker's certificate", brokerFault('SELF_SIGNED_CERT_IN_CHAIN'), false, true],
  ['a wrong SASL password', new kafkajs.KafkaJSSASLAuthenticationError('failed'), false, true],
  ['a change of leader', new kafkajs.KafkaJSProtocolError({ message: 'moved', retriable: true, code: 6 }), true, false],
])('%s', (_, error, passing, unreachable) => {
  expect({ passing: isPassing(error), unreachable: isUnreachable(error) }).toEqual({ passing, unreachable });
});
