// Writes lambda/compare/kernel-binary.ts again, after a change to lambda/compare/kernel/ or format.ts.
import { writeFileSync } from 'node:fs';
import { compileKernel, KERNEL_FILE } from './kernel/compile.ts';

writeFileSync(KERNEL_FILE, await compileKernel());
