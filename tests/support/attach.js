// What the tests of `record -p` on a running runtime share.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

import { hasWorked, isRoot } from './recorder.js';
import { needs } from './runtimes.js';

export const canUnshare = needs(isRoot && spawnSync('unshare', ['-pfm', '--mount-proc', 'true']).status === 0, 'unshare');

/** Records briefly by the clock, which on a busy machine may give no samples. */
export const attach = (session, pid) => session.record(['-p', String(pid), '--duration', '0.2']);

/**
 * Records until `isReady` has resolved, and the process has worked a while more. That takes as many samples on a busy
 * machine. Returns the recorder's job.
 */
export async function sampleWork(session, pid, options = [], isReady = () => session.hasCaughtUp()) {
  const job = session.start([...options, '-p', String(pid)]);
  try {
    await isReady();
    await hasWorked(pid, 0.3);
  } finally {
    job.child.kill('SIGINT');
  }
  assert.equal(await job.ended, 0, job.stderr);
  assert.deepEqual(session.spools(), []);
  return job;
}

/** The same, once the runtime has given its dump and the promise `warm` (if any) is kept. */
export const attachForWork = (session, pid, warm, options) => sampleWork(session, pid, options, () => session.hasDump().then(() => warm));

export const childOf = (pid) => parseInt(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));

export function openFile(pid, fd) {
  try {
    return `${fs.readlinkSync(`/proc/${pid}/fd/${fd}`)}\n`;
  } catch {
    return ''; // Closed meanwhile.
  }
}

export const openFiles = (pid) => fs.readdirSync(`/proc/${pid}/fd`).map((fd) => openFile(pid, fd)).join('');

export function assertNoFiles(pid, innerPid = pid) {
  const ours = new RegExp(`^(\\.attach_pid|jit-|perf-|perfinfo-)${innerPid}(\\.|$)`);
  const tmp = `/proc/${pid}/root/tmp`;
  const isAgents = (name) => name.startsWith('.jitscope-') && (innerPid !== pid || fs.existsSync(`${tmp}/${name}/jit-${pid}.dump`));
  assert.deepEqual(fs.readdirSync(tmp).filter((name) => ours.test(name) || isAgents(name)), []);
}

/** The hot code was compiled before the attach, so it is there once and its time is unknown. */
export function assertListedAsOld(session) {
  const { compilations } = session.hottest();
  assert.equal(new Set(compilations.map(({ address }) => address)).size, compilations.length);
  assert.equal(compilations[0].loaded, null);
  assert.notEqual(compilations[0].code_index, null);
}
