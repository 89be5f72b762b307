// Runs `jitscope record` in directories of its own, so that tests can see what it leaves.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

import { binary, buildDir, json, program, scratch } from './jitscope.js';
import { needs } from './runtimes.js';
import { assertShareAtLeast } from './statistics.js';

export const isRoot = process.getuid() === 0;
export const needsRoot = needs(isRoot, 'root');
const NOBODY = 65534;

const { checks } = json(['doctor']);
const works = (id) => checks.find((check) => check.id === id).works;
export const needsPerf = needs(works('perf'), 'perf_event_open');
/** Each sampler's name, the `Session` options that select it as a user would meet it, and its test options. */
export const samplers = [
  ['perf', {}, needsPerf],
  ['ptrace', { without: 'perf' }, needs(works('ptrace'), 'ptrace')],
];

export const NEW_NAMESPACES = ['unshare', '--user', '--map-root-user', '--mount', '--pid', '--fork'];
export const needsNamespaces = needs(spawnSync(NEW_NAMESPACES[0], [...NEW_NAMESPACES.slice(1), 'true']).status === 0, 'a user namespace');

export async function until(condition, what) {
  for (let tries = 0; !condition(); tries++) {
    assert.ok(tries < 6000, `gave up waiting for ${what}`);
    await sleep(10);
  }
}

const TICKS_PER_SECOND = 100;
export const userSeconds = (pid) => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ')[11] / TICKS_PER_SECOND;

/** Waits until a process has used that much more CPU time, which load on the machine does not change. */
export function hasWorked(pid, seconds) {
  const goal = userSeconds(pid) + seconds;
  return until(() => userSeconds(pid) >= goal, `process ${pid} to work`);
}

/** A background process whose output so far is in `stdout` and `stderr`. */
export function background([command, ...args], options) {
  const child = spawn(command, args, { timeout: 170_000, killSignal: 'SIGKILL', ...options });
  const job = { child, stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) child[stream].on('data', (data) => (job[stream] += data));
  child.stdin.on('error', () => {});
  let isOver = false;
  job.ended = once(child, 'close').then(([status]) => {
    isOver = true;
    assert.doesNotMatch(job.stderr, /Sanitizer|runtime error:/);
    return status;
  });
  job.says = async (pattern) => {
    await until(() => isOver || pattern.test(job.stdout + job.stderr), pattern);
    assert.match(job.stdout + job.stderr, pattern);
  };
  return job;
}

export class Session {
  /** `without` names the calls that a seccomp filter refuses; `ordinary` gives up root. */
  constructor({ without, ordinary = false, name = 'work' } = {}) {
    this.root = scratch();
    this.cwd = path.join(this.root, name);
    this.tmp = path.join(this.root, `${name}-tmp`);
    this.profile = path.join(this.cwd, 'jitscope.profile');
    for (const directory of [this.cwd, this.tmp]) fs.mkdirSync(directory);
    this.user = {};
    // The leak checker needs ptrace.
    this.env = { TMPDIR: this.tmp, ...(without?.includes('ptrace') && { ASAN_OPTIONS: 'detect_leaks=0' }) };
    this.prefix = [...(without ? [program('without'), without] : []), binary];
    if (!ordinary || !isRoot) return;
    this.user = { uid: NOBODY, gid: NOBODY };
    for (const directory of [this.root, this.cwd, this.tmp]) fs.chownSync(directory, NOBODY, NOBODY);
    for (const name of fs.readdirSync(buildDir)) if (/^libjitscope-.*\.so$/.test(name)) this.reachable(path.join(buildDir, name));
    this.prefix = this.prefix.map((word) => (path.isAbsolute(word) ? this.reachable(word) : word));
  }

  /** A copy of the file or directory that the session's user can reach. */
  reachable(source, name = path.basename(source)) {
    const copy = path.join(this.root, name);
    fs.mkdirSync(path.dirname(copy), { recursive: true });
    // Hard links, where the file system allows.
    const isNear = fs.statSync(source).dev === fs.statSync(this.root).dev;
    if (!isNear || spawnSync('cp', ['-alL', source, copy]).status) execFileSync('cp', ['-afLT', source, copy]);
    return copy;
  }

  #options(options) {
    return { cwd: this.cwd, ...this.user, ...options, env: { ...process.env, ...this.env, ...options.env } };
  }

  /** `through` is a command to run jitscope under; other options are spawnSync's. */
  run(args, { through = [], ...options } = {}) {
    const [command, ...rest] = [...through, ...this.prefix, ...args];
    const limits = { encoding: 'utf8', timeout: 170_000, killSignal: 'SIGKILL' };
    const result = spawnSync(command, rest, { ...limits, ...this.#options(options) });
    assert.ifError(result.error);
    assert.doesNotMatch(result.stderr, /Sanitizer|runtime error:/);
    return result;
  }

  /** Records, and checks the exit status and that no temporary file is left. */
  record(args, { status = 0, ...options } = {}) {
    const result = this.run(['record', ...args], options);
    assert.equal(result.status, status, result.stderr);
    assert.deepEqual(this.spools(), []);
    return result;
  }

  start(args, { through = [], ...options } = {}) {
    return background([...through, ...this.prefix, 'record', ...args], this.#options(options));
  }

  spools() {
    return fs.readdirSync(this.tmp).filter((name) => name.startsWith('jitscope'));
  }

  #spooledBytes() {
    const size = (name) => fs.statSync(path.join(this.tmp, name, 'jitscope.spool'), { throwIfNoEntry: false })?.size ?? 0;
    return Math.max(0, ...this.spools().map(size));
  }

  /** Waits until a recording in progress has written that many bytes. */
  hasSpooled(bytes) {
    return until(() => this.#spooledBytes() >= bytes, 'the recording');
  }

  /** Waits until the recorder of a busy program is sampling, and has written what happened before the call. */
  async hasCaughtUp() {
    await this.hasSpooled(1);
    // The first write may be of records that were taken earlier.
    for (let writes = 0; writes < 2; writes++) await this.hasSpooled(this.#spooledBytes() + 1);
  }

  /** Waits until the recorder has a dump from a runtime, with a match for `pattern` in it. Returns the runtime's pid. */
  async hasDump(pattern = /^/) {
    const dumpsIn = (spool) => fs.readdirSync(spool).filter((name) => name.includes('.dump')).map((name) => path.join(spool, name));
    const dumps = () => this.spools().flatMap((name) => dumpsIn(path.join(this.tmp, name)));
    let found;
    await until(() => (found = dumps().find((file) => pattern.test(fs.readFileSync(file, 'latin1')))), `a dump with ${pattern}`);
    return Number(/(\d+)\.dump/.exec(found)[1]);
  }

  /** Leaves out the previous profile, which a second recording keeps. */
  files() {
    return fs.readdirSync(this.cwd, { recursive: true }).filter((name) => name !== 'jitscope.profile.old').sort();
  }

  report(profile = this.profile) {
    return json(['report', profile]);
  }

  hottest(profile) {
    return this.report(profile).functions[0];
  }

  samplesOf(name) {
    return this.report().functions.find((row) => row.name === name)?.samples ?? 0;
  }

  settings() {
    const rows = execFileSync('sqlite3', ['-json', this.profile, 'SELECT key, value FROM settings']);
    return Object.fromEntries(JSON.parse(rows).map(({ key, value }) => [key, value]));
  }
}

/** Asserts that nearly all samples in JIT code have a name. Runtimes leave a few stubs out of their logs. */
export function assertJitCodeIsNamed({ functions }) {
  let [named, unnamed] = [0, 0];
  for (const { name, samples, compilations } of functions) {
    if (/^\[(unknown|anon|jit)/i.test(name) && !/kernel/.test(name)) unnamed += samples;
    else if (compilations[0].tier !== 'native') named += samples;
  }
  assertShareAtLeast(named, named + unnamed, 0.98, 'in named code');
}

/** Asserts that the hottest loop of an annotation has on average at least that share of its samples. */
export function assertLoopIsHot({ compilation, loops }, share) {
  const percent = Math.max(...loops.map((loop) => loop.percent));
  assertShareAtLeast(Math.round((percent / 100) * compilation.samples), compilation.samples, share, JSON.stringify(loops));
}
