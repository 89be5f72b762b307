// Stacks of a C program that has no frame pointers, from both samplers and from perf's recording.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json, ok, scratch, sum, workload } from '../../support/jitscope.js';
import { needsPerf, samplers, Session } from '../../support/recorder.js';
import { needsAll, needsProgram } from '../../support/runtimes.js';
import { assertPaths, assertStacksAreWhole, CUT, stacksOf } from '../../support/stacks.js';
import { assertShareAtLeast } from '../../support/statistics.js';

function build(directory, ...flags) {
  const program = path.join(directory, 'stacks');
  execFileSync('cc', ['-O2', '-fomit-frame-pointer', ...flags, '-pthread', '-o', program, workload('c/stacks.c')]);
  return program;
}

// What libc's own functions are called depends on whether its debug symbols are installed.
const LIBC = '(?:(?!main;|repeat;|worker;|sort;|compare;|spin;|handler;)[^;]+;)';
const FROM_MAIN = `^_start;${LIBC}+main`;

function assertKnownPaths(input) {
  const stacks = stacksOf(input);
  assertStacksAreWhole(input);
  assertPaths(stacks, /compare/, new RegExp(`(${FROM_MAIN}|^(?!\\[)${LIBC}+worker);repeat;sort;${LIBC}+compare(;spin)?(;|$)`));
  assertPaths(stacks, /(^|;)handler/, new RegExp(`${FROM_MAIN};repeat;signal_self;${LIBC}+handler(;|$)`));
  assertPaths(stacks, /read_clock/, new RegExp(`${FROM_MAIN};repeat;read_clock(;|$)`));
  assertPaths(stacks, /spin/, /;(compare|handler);spin/);
}

for (const [sampler, setup, available] of samplers) {
  test(`${sampler}: stacks go through qsort, a signal handler and the vDSO`, available, () => {
    const session = new Session({ ...setup, ordinary: true });
    session.record(['-g', '--', build(session.root), 'paths', '300']);
    assertKnownPaths(session.profile);
  });

  test(`${sampler}: stacks go on past the kernel's 127 frames`, available, () => {
    const session = new Session(setup);
    session.record(['-g', '--', build(session.root), 'deep', '300']);
    assertPaths(stacksOf(session.profile), /bottom/, new RegExp(`${FROM_MAIN}(;descend){500};repeat;bottom`));
  });
}

test('ptrace: a stack is copied past 64 KiB', samplers[1][2], () => {
  const session = new Session(samplers[1][1]);
  session.record(['-g', '--', build(session.root), 'huge', '300']);
  assertPaths(stacksOf(session.profile), /bottom/, new RegExp(`${FROM_MAIN};huge;repeat;bottom`));
});

test('perf: a stack that outgrows the copy is cut, counted, and has no wrong frame', needsPerf, () => {
  const session = new Session();
  session.record(['-g', '--', build(session.root), 'huge', '200']);
  const stacks = stacksOf(session.profile);
  assertPaths(stacks, /bottom/, /^\[cut stack\];(main;)?huge;repeat;bottom/);
  const cut = sum(stacks, (stack) => (stack.path.startsWith(CUT) ? stack.samples : 0));
  const report = session.report();
  assert.deepEqual(report.stacks, { whole: report.samples - cut, cut });
  assert.match(ok(['report', session.profile]).stdout, /\d stacks cut/);
});

// valgrind, which the tests need, brings libc's symbols.
test('perf: frame pointers carry a stack past the copy, to its entry', needsAll(needsPerf, needsProgram('valgrind')), () => {
  const session = new Session();
  session.record(['-g', '--', build(session.root, '-fno-omit-frame-pointer'), 'huge', '200']);
  assertPaths(stacksOf(session.profile), /bottom/, /^(_start;[^;]+;)?__libc_start_call_main;main;huge;repeat;bottom/);
});

test('a killed recorder leaves whole stacks, and none of the memory they were read from', needsPerf, async () => {
  const session = new Session();
  const job = session.start(['-g', '--', build(session.root), 'paths', '400']);
  await session.hasSpooled(80_000);
  job.child.kill('SIGKILL');
  await job.ended;
  const spool = path.join(session.tmp, session.spools()[0]);
  const bytes = fs.readFileSync(path.join(spool, 'jitscope.spool'));
  assert.ok(!bytes.includes('ZYXWVUTSRQPONMLK'));
  assertPaths(stacksOf(spool), /compare/, new RegExp(`(${FROM_MAIN}|worker);repeat;sort;`));
});

const needsPerfTool = needsAll(needsPerf, needsProgram('perf'));

function perfRecord(callGraph, flags, args) {
  const directory = scratch();
  const data = path.join(directory, 'perf.data');
  const options = ['-q', '-N', '-e', 'cpu-clock:u', '-F', '999', '-m', '4M', '--call-graph', callGraph, '-o', data];
  execFileSync('perf', ['record', ...options, '--', build(directory, ...flags), ...args]);
  return data;
}

test('an imported DWARF recording has the stacks that perf finds in it', needsPerfTool, () => {
  const data = perfRecord('dwarf', [], ['paths', '200']);
  assertKnownPaths(data);
  // Names in libc differ by alias, so a stack is compared by its depth and the program's own frames.
  const own = /^(main|repeat|sort|compare|spin|handler|signal_self|read_clock|worker)$/;
  const shape = (names) => names.map((name) => (own.test(name) ? name : '_')).join(';');
  // The export also has the frames that were inlined, which report does not list.
  const compiled = new Set(json(['report', data]).functions.map((row) => row.name));
  const ours = new Map();
  for (const stack of stacksOf(data)) {
    const key = shape(stack.path.split(';').filter((name) => compiled.has(name)));
    ours.set(key, (ours.get(key) ?? 0) + stack.samples);
  }
  const script = execFileSync('perf', ['script', '-i', data, '--no-inline', '-F', 'ip,sym'], { encoding: 'utf8', maxBuffer: 1 << 28 });
  const theirs = script.trim().split(/\n\s*\n/).map((stack) => shape(stack.trim().split('\n').map((line) => line.trim().split(/\s+/)[1]).reverse()));
  // perf's own unwinding can fail, as in the vDSO, and then it never gets to the thread's function.
  const whole = theirs.filter((key) => /_;(main|worker);/.test(key));
  const agreed = whole.filter((key) => ours.set(key, (ours.get(key) ?? 0) - 1).get(key) >= 0);
  assertShareAtLeast(agreed.length, whole.length, 0.98, 'as perf has them');
});

test("an imported chain of frame pointers is cut at the kernel's limit", needsPerfTool, () => {
  const data = perfRecord('fp', ['-fno-omit-frame-pointer'], ['deep', '200']);
  const { samples, stacks } = json(['report', data]);
  assertShareAtLeast(stacks.cut, samples, 0.9, 'cut');
  assertPaths(stacksOf(data), /spin/, /^\[cut stack\];descend;/);
});
