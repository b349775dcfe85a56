import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { AssetHashType, DockerImage } from 'aws-cdk-lib';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { buildSync } from 'esbuild';

const SOURCE_FOLDER = join(import.meta.dirname, '../lambda');

/** The handler with every client inside, beside the very text of the configuration that was validated. */
export function functionCode(configText: string): Code {
  const tryBundle = (outputFolder: string): boolean => {
    // CommonJS, because the drivers use require() in ways that an ES module bundle cannot load.
    buildSync({
      entryPoints: [join(SOURCE_FOLDER, 'handler.ts')],
      outfile: join(outputFolder, 'index.js'),
      bundle: true,
      format: 'cjs',
      platform: 'node',
      target: 'node24',
      minify: true,
      keepNames: true,
    });
    writeFileSync(join(outputFolder, 'package.json'), '{ "type": "commonjs" }\n');
    writeFileSync(join(outputFolder, 'tieout.yaml'), configText);
    return true;
  };
  return Code.fromAsset(SOURCE_FOLDER, {
    assetHashType: AssetHashType.OUTPUT,
    // The CDK demands an image, but turns to it only when local bundling declines, which this never does.
    bundling: { image: DockerImage.fromRegistry('unused'), local: { tryBundle } },
  });
}
