import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';

export async function fetchSecret(id: string): Promise<string> {
  const client = new SecretsManagerClient(id.startsWith('arn:') ? { region: id.split(':')[3] } : {});
  try {
    const secret = await client.send(new GetSecretValueCommand({ SecretId: id }), {
      abortSignal: AbortSignal.timeout(20_000),
    });
    if (secret.SecretString === undefined) throw new Error('it is binary, not text');
    return secret.SecretString;
  } catch (cause) {
    throw new Error(`the secret ${id} could not be read`, { cause });
  } finally {
    client.destroy();
  }
}
