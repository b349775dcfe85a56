import { outlineTable } from '../../sources/catalogue/outline.ts';
import { sampleTime } from '../../sources/sql/written-time.ts';
import type { Visit } from '../visit.ts';
import type { Proposal } from './propose.ts';
import type { InspectedTable } from './table.ts';

/** No catalogue says how a number or a text holds a time, so one value is read. */
export async function settleTime(visit: Visit, { settings, remarks, writtenTime }: Proposal): Promise<void> {
  if (!writtenTime) return;
  const { evidence: found } = await visit.inSession((session) => sampleTime(session, settings, writtenTime));
  if (found?.expression) {
    remarks.time = `${settings.time} holds dates written as ${found.example}`;
    settings.time = found.expression;
    settings.timeUnit = remarks.timeUnit = undefined;
  } else if (found?.unit && settings.timeUnit) {
    settings.timeUnit = found.unit;
    remarks.timeUnit = undefined;
  }
}

function unreadable(visit: Visit, table: string, failure: string): Error {
  const { message, fix } = visit.failed(`${table} could not be read from --${visit.name}`, failure, table);
  const lacksPassword = !('password' in visit.source) && /password/i.test(failure);
  const advice = fix ?? (lacksPassword && `set ${visit.name.toUpperCase()}_PASSWORD`);
  return new Error(advice ? `${message.replace(/\.$/, '')}. To fix it: ${advice}` : message);
}

export async function inspect(visit: Visit, name: string): Promise<InspectedTable> {
  const refused = await visit.logIn();
  if (refused !== undefined) throw unreadable(visit, name, refused);
  const { evidence, failure } = await visit.inSession(async (session, source): Promise<InspectedTable> => {
    const outline = await outlineTable(source, session, name);
    return { ...outline, source: visit.name, name, dialect: session.dialect };
  });
  if (failure !== undefined) throw unreadable(visit, name, failure);
  return evidence;
}
