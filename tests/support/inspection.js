// For live tests of what an inspector finds out. The workload prints "running as PID".
import fs from 'node:fs';

import { hasWorked, until } from './recorder.js';

/** Empty for a process that has ended meanwhile. */
function read(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

const sleepsOf = (pid) => Number(/^voluntary_ctxt_switches:(.*)/m.exec(read(pid, 'status'))[1]);

/** Waits until the program has worked enough for all its methods to be sampled, and they have been inspected. */
export async function isInspected(recorder, pid) {
  const inspector = () => read(recorder, `task/${recorder}/children`).split(' ').find((child) => child && read(child, 'comm') === 'jitscope-names\n');
  await until(inspector, 'the inspector');
  await hasWorked(pid, 0.6);
  for (let idle = 0; idle < 3; ) {
    // The inspector is also idle while the recorder is held up, so that must have done a whole turn of its loop.
    const sleeps = sleepsOf(recorder);
    await hasWorked(pid, 0.03);
    await until(() => sleepsOf(recorder) >= sleeps + 2, 'the recorder');
    idle = /\) S /.test(read(inspector(), 'stat')) ? idle + 1 : 0;
  }
}

export async function pidOf(job) {
  await job.says(/running as \d+\n/);
  return Number(/running as (\d+)/.exec(job.stdout)[1]);
}
