import { join } from 'node:path';
import getPort from 'get-port';
import { installMoto } from '../install/conda.ts';
import { LOOPBACK, launch, makeDataFolder, type Running } from './process.ts';

export interface MotoAddress {
  endpoint: string;
}

/** Keeps the AWS SDK and the CDK on loopback, with dummy credentials. */
export function loopbackAwsEnvironment(endpoint: string): Record<string, string> {
  return {
    AWS_ENDPOINT_URL: endpoint,
    AWS_REGION: 'us-east-1',
    AWS_ACCESS_KEY_ID: 'dummy',
    AWS_SECRET_ACCESS_KEY: 'dummy',
    AWS_EC2_METADATA_DISABLED: 'true',
    CDK_DISABLE_CLI_TELEMETRY: 'true',
    CDK_DISABLE_VERSION_CHECK: 'true',
  };
}

export async function startMoto(): Promise<Running<MotoAddress>> {
  const programs = await installMoto();
  const port = await getPort({ host: LOOPBACK });
  const endpoint = `http://${LOOPBACK}:${port}`;
  return launch({
    name: 'moto',
    address: { endpoint },
    dataFolder: makeDataFolder('moto'),
    env: loopbackAwsEnvironment(endpoint),
    steps: [[join(programs, 'python'), '-m', 'moto.server', '--host', LOOPBACK, '--port', String(port)]],
    probe: async () => (await fetch(`${endpoint}/moto-api/data.json`)).arrayBuffer(),
  });
}
