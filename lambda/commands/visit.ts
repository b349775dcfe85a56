import type { Source } from '../config/sources.ts';
import { type Attempt, attempt, type GatherContext } from '../gather/reading.ts';
import type { Trial } from '../model/trial.ts';
import type { Window } from '../model/window.ts';
import { catalogueOf } from '../sources/catalogue/outline.ts';
import { withSession } from '../sources/connect.ts';
import type { SqlSession } from '../sources/sql/session.ts';
import { doubleQuoted, type Grantee, missingGrant } from './grants.ts';

interface Surroundings extends Pick<GatherContext, 'sources' | 'credentials'> {
  window: Window;
  patienceMs: number;
}

// One table may be locked. After a second wait the server is taken to be silent, so that the time is bounded.
const MOST_SILENCES = 2;

/** One source, as `doctor` and `init` try it: a step at a time. Each step has a time limit of its own, and never throws. */
export class Visit {
  readonly name: string;
  readonly surroundings: Surroundings;
  /** Known after `logIn`. */
  grantee: Grantee = { account: '', database: '' };
  /** How many steps have run out of time. */
  silences = 0;
  /** The last step found the source down, or was refused the login. */
  unreachable = false;

  constructor(name: string, surroundings: Surroundings) {
    this.name = name;
    this.surroundings = surroundings;
  }

  /** Its placeholders are not filled. */
  get source(): Source {
    return this.surroundings.sources[this.name] as Source;
  }

  get hasGivenUp(): boolean {
    return this.unreachable || this.silences >= MOST_SILENCES;
  }

  async step<Result>(work: (source: Source, deadline: AbortSignal) => Promise<Result>): Promise<Attempt<Result>> {
    const { patienceMs } = this.surroundings;
    const limit = new AbortController();
    const deadline = limit.signal;
    const timer = setTimeout(() => limit.abort(new Error(`no answer within ${patienceMs / 1000} s`)), patienceMs);
    const result = await attempt({ ...this.surroundings, deadline }, this.name, (source) => work(source, deadline));
    clearTimeout(timer);
    if (deadline.aborted) this.silences++;
    this.unreachable = result.unreachable === true;
    return result;
  }

  /** Each step has a session of its own, since in PostgreSQL one error spoils the transaction. */
  inSession<Result>(work: (session: SqlSession, source: Source) => Promise<Result>): Promise<Attempt<Result>> {
    return this.step((source, deadline) =>
      withSession(source, this.surroundings.window, deadline, (session) => work(session, source)),
    );
  }

  /** Returns why it failed, if it did. Kafka has no login apart from its requests. */
  async logIn(): Promise<string | undefined> {
    const { failure } = await this.step(async (source, deadline) => {
      if (source.type === 'kafka') return;
      const { username, pathname } = new URL(source.url);
      const account = doubleQuoted(source.user ?? decodeURIComponent(username));
      this.grantee = { account, database: decodeURIComponent(pathname.slice(1)) };
      const catalogue = await catalogueOf(source);
      this.grantee.account = await withSession(source, this.surroundings.window, deadline, catalogue.account);
    });
    return failure;
  }

  /** A failure, with the GRANT that it calls for. */
  failed(what: string, failure: string, table?: string): Trial {
    const fix = missingGrant(failure, this.grantee, table);
    return { status: 'fail', message: `${what}: ${failure}`, ...(fix && { fix }) };
  }
}
