import { existsSync } from 'node:fs';
import { App } from 'aws-cdk-lib';
import { ConfigError } from '../lambda/model/errors.ts';
import { readOptions } from './options-file.ts';
import { createStack } from './stack.ts';

// Read without being asked for, so that a forgotten flag cannot take the function out of its VPC.
const OPTIONS_FILE = 'deploy.yaml';

const app = new App();
try {
  const file = app.node.tryGetContext('options') ?? (existsSync(OPTIONS_FILE) ? OPTIONS_FILE : undefined);
  createStack(app, app.node.tryGetContext('config') ?? 'tieout.yaml', file ? readOptions(file) : {});
} catch (error) {
  if (!(error instanceof ConfigError)) throw error;
  console.error(error.message);
  process.exit(2);
}
