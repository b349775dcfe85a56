// `npm run build`: bundles the command into dist/.
import { rmSync } from 'node:fs';
import { buildSync } from 'esbuild';

rmSync('dist', { recursive: true, force: true });
buildSync({
  entryPoints: ['lambda/cli.ts'],
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  target: 'node20',
  // Start-up counts against every run, so each driver is a file of its own, parsed only when a source needs it.
  // Only our own modules may be imported lazily: a CommonJS package would lose its named exports.
  format: 'esm',
  splitting: true,
  minifyWhitespace: true,
  minifySyntax: true,
  // The drivers are CommonJS, and require Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
});
