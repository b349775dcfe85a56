import type { SqlSession } from '../sources/sql/session.ts';

/** Reads from a source. If it cannot, the report says `otherwise` and why, and the result is undefined. */
export type Inquire = <Result>(
  source: string,
  otherwise: string,
  read: (session: SqlSession) => Promise<Result>,
) => Promise<Result | undefined>;
