// Each server logs only the inserts that it took, so a count is whole only if every server that takes them was read.
import type { Reason } from '../../../model/reasons.ts';
import { figureIn, figures, type Logs } from './logs.ts';
import { clusterName, clustersInFront } from './replicas.ts';
import { isNamed, isReplicated, type StoredTable } from './storage.ts';

/** Servers that share a table's inserts. `servers` is undefined when they cannot be listed. */
interface Peers {
  title: string;
  servers: string[] | undefined;
}

/** A server has one name as a member of a cluster, and another as a replica of a table. */
export interface Reach {
  read: string[];
  needed: Peers[];
}

const ADDRESS = "concat(if(host_address = '', host_name, host_address), ':', toString(port))";

async function addressesWhere(logs: Logs, condition: string): Promise<string[] | undefined> {
  const rows = await logs.readIfGranted(`SELECT DISTINCT ${ADDRESS} AS server FROM system.clusters WHERE ${condition}`);
  return rows?.map(({ server }) => server ?? '');
}

const membersOf = (logs: Logs, cluster: string): Promise<string[] | undefined> =>
  addressesWhere(logs, `cluster = ${clusterName(cluster)}`);

async function reachOfShards(logs: Logs, tables: StoredTable[], isListed: boolean): Promise<Reach> {
  // Naming a Distributed table says which servers are meant.
  const local = tables.filter(({ cluster }) => !cluster);
  const fronts = new Set(local.length > 0 ? await clustersInFront(logs, local) : []);
  const needed: Peers[] = [];
  for (const cluster of fronts) {
    if (cluster === logs.cluster) continue;
    const servers = await membersOf(logs, cluster);
    // A cluster of one is no sharding, under whatever address it names the server.
    if (servers?.length !== 1) needed.push({ title: `cluster ${cluster}`, servers });
  }
  if (needed.length === 0 && !isListed) return { read: [], needed };
  const read = await (logs.cluster ? membersOf(logs, logs.cluster) : addressesWhere(logs, 'is_local'));
  return { read: read ?? [], needed };
}

async function reachOfReplicas(logs: Logs, tables: StoredTable[]): Promise<Reach> {
  const rows = await logs.readIfGranted(
    `SELECT ${figures({
      own: "zookeeper_path || '/' || replica_name",
      peer: "zookeeper_path || '/' || peer_name",
      is_known: "peer_name != ''",
    })} FROM system.replicas LEFT ARRAY JOIN mapKeys(replica_is_active) AS peer_name WHERE ${isNamed(tables)}`,
  );
  const areKnown = rows?.length && rows.every((row) => figureIn(row, 'is_known'));
  return {
    read: rows?.map(({ own }) => own ?? '') ?? [],
    needed: [{ title: 'its replicas', servers: areKnown ? rows.map(({ peer }) => peer ?? '') : undefined }],
  };
}

/** `isListed` when other sources are read beside this one; `downloads` are parts that it fetched from other replicas. */
export async function readReach(
  logs: Logs,
  tables: StoredTable[],
  isListed: boolean,
  downloads: number,
): Promise<Reach[]> {
  const shards = await reachOfShards(logs, tables, isListed);
  // A replica that a cluster leaves out shows in what the others fetched from it.
  if (logs.cluster) return [shards];
  if (tables.some(isReplicated)) return [shards, await reachOfReplicas(logs, tables.filter(isReplicated))];
  if (downloads === 0 || isListed) return [shards];
  return [shards, { read: [], needed: [{ title: 'its replicas', servers: undefined }] }];
}

export function unreadServers(reaches: Reach[]): Reason | undefined {
  const read = new Set(reaches.flatMap((reach) => reach.read));
  const unread = reaches.flatMap(({ needed }) => needed).filter(({ servers }) => !servers?.every((it) => read.has(it)));
  return unread.length === 0
    ? undefined
    : { code: 'servers-unread', peers: [...new Set(unread.map(({ title }) => title))] };
}
