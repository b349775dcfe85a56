import { type Command, Option } from 'commander';
import { openPager, TERMINAL } from '../alert/pager.ts';
import { readConfigFile } from '../config/file.ts';
import { parseConfig } from '../config/parse.ts';
import { describeError } from '../model/errors.ts';
import type { Severity } from '../model/page.ts';
import { isoInstant } from '../model/window.ts';
import { renderTestPage } from '../render/page.ts';
import { awsSecrets } from '../run/job.ts';

interface TestPageFlags {
  config: string;
  pipeline?: string;
  severity: Severity;
}

const LIMIT_MS = 30_000;

/** Reads no source, and changes nothing in the store. Returns the exit status. */
async function testPage({ config: file, pipeline, severity }: TestPageFlags): Promise<number> {
  const config = parseConfig(readConfigFile(file), file, { pipeline });
  const pager = await openPager(process.env.TIEOUT_PAGER || config.pager);
  const pipelines = config.pipelines.map(({ name }) => name);
  try {
    await pager.send(renderTestPage(severity, pipelines, isoInstant(Date.now())), Date.now() + LIMIT_MS);
  } catch (error) {
    console.error(`The test page could not be sent to ${pager.name}: ${describeError(error, awsSecrets(process.env))}`);
    return 3;
  }
  console.log(
    pager.name === TERMINAL
      ? 'No topic is configured, so the test page was only printed. Set pager, or TIEOUT_PAGER.'
      : `The test page went to ${pager.name}. Check that each subscriber received it.`,
  );
  return 0;
}

export function addTestPageCommand(program: Command): void {
  program
    .command('test-page')
    .description('send a page that is marked as a test')
    .option('--config <file>', 'the configuration', 'tieout.yaml')
    .option('--pipeline <name>', "reach only this pipeline's subscribers")
    .addOption(
      new Option('--severity <severity>', 'the attribute that filter policies see')
        .choices(['fail', 'error', 'recovered'])
        .default('fail'),
    )
    .action(async (flags: TestPageFlags) => {
      process.exitCode = await testPage(flags);
    });
}
