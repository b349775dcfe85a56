// Writes tieout.schema.json again, after a change to lambda/config/.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { configJsonSchema } from './json-schema/derive.ts';

writeFileSync('tieout.schema.json', JSON.stringify(configJsonSchema()));
execFileSync('node_modules/.bin/biome', ['format', '--write', 'tieout.schema.json']);
