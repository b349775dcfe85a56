// A nightly run that is killed, as by the kernel, the moment it has read a stage of one of the days named.
import { run } from '../../lambda/run/run.ts';

const { deadly, ...options } = JSON.parse(process.argv[2]);
await run({
  ...options,
  progress: {
    stageRead({ pipeline, window }) {
      if (new RegExp(deadly).test(`${pipeline} ${window.date}`)) process.kill(process.pid, 'SIGKILL');
    },
  },
});
