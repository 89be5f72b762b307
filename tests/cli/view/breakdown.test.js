import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { inlinedScene } from '../../support/inlined_scene.js';
import { json, ok, refuses, scratch, sum } from '../../support/jitscope.js';
import { Jitdump, PID, PerfData, saveRecording } from '../../support/recordings.js';

const input = inlinedScene();
const KINDS = ['function', 'source', 'line', 'category', 'module', 'tier'];
const rows = (file, by) => json(['report', file, '--by', by]).functions;
const samplesByName = (file, by) => Object.fromEntries(rows(file, by).map((row) => [row.name, row.samples]));

test('an inlined function has its own samples, and counts once in a total', () => {
  const saved = path.join(scratch(), 'saved.profile');
  ok(['import', '-o', saved, input]);
  for (const file of [input, saved]) {
    assert.deepEqual(
      rows(file, 'source').map((row) => [row.name + row.signature, row.samples, row.total_samples, row.inlined_samples, row.inlining_unknown_samples]),
      [['Util.bit(int)', 50, 50, 50, 0], ['App.mix(int)', 31, 81, 30, 0], ['App.mix(long)', 10, 10, 10, 0], ['App.main()', 9, 100, 0, 4], ['App.walk()', 0, 30, 0, 0]]);
  }
  assert.match(ok(['report', input, '--by', 'source']).stdout, /For 4\.0% of the run it is unknown what was inlined/);
  assert.equal(rows(inlinedScene({ stacks: false }), 'source')[0].total_samples, null);
});

test('lines are those of the innermost function, and code without one keeps its name', () => {
  assert.deepEqual(rows(input, 'line').filter((row) => row.samples).map((row) => [row.name, row.function, row.samples]), [
    ['Util.java:5', 'Util.bit', 50], ['App.java:20', 'App.mix', 31], ['App.java:30', 'App.mix', 10], ['App.java:10', 'App.main', 5], ['App.main', 'App.main', 4]]);
  assert.equal(json(['report', input, '--by', 'line', '--sort', 'total']).functions[0].name, 'App.java:11');
});

test('every kind adds up, in every format and width', () => {
  assert.deepEqual(samplesByName(input, 'tier'), { C2: 99, C1: 1 });
  for (const by of KINDS) {
    assert.equal(sum(rows(input, by), (row) => row.samples), 100, by);
    assert.match(ok(['report', input, '--by', by, '--format', 'markdown']).stdout, /^\| *self/m);
    for (const row of ok(['report', input, '--by', by, '--width', '40']).stdout.split('\n')) assert.ok(row.length <= 40, row);
  }
  refuses(['report', input, '--by', 'category', '--sort', 'total'], /no totals/);
});

test("a JVM's stub with a bare name is one of the runtime's routines", () => {
  const jvm = saveRecording({
    dump: new Jitdump().load({ address: 0x1000, name: 'void App.main()[C2]' }).load({ address: 0x2000, name: 'call_stub' }),
    perf: new PerfData().announce().sample({ ip: 0x1000 }).sample({ ip: 0x2000 }),
  });
  assert.deepEqual(samplesByName(jvm, 'tier'), { C2: 1, "[runtime's routines]": 1 });
  assert.deepEqual(samplesByName(jvm, 'module'), { '[JIT code]': 1, "[runtime's routines]": 1 });
});

test('names stay text in HTML', () => {
  const hostile = saveRecording({
    dump: new Jitdump().load({ address: 0x1000, name: '<img src=x>\x1b[2J' }),
    perf: new PerfData({ stacks: true }).announce().sample({ ip: 0x1000 }),
  });
  for (const command of [['report', hostile, '--by', 'source'], ['calls', hostile]]) {
    const { stdout } = ok([...command, '--format', 'html']);
    assert.ok(stdout.includes('&#60;img src=x&#62;\\x1b[2J') && !stdout.includes('<img'));
  }
});

test('categories come from names, then stacks, then threads, and the rest is unknown', () => {
  const [USER, RUNTIME, JIT, LIBC, THROW] = [0x1000, 0x100000, 0x200000, 0x300000, 0x2000];
  const perf = new PerfData({ stacks: true }).announce();
  for (const [address, name] of [[RUNTIME, 'libcoreclr.so'], [JIT, 'libclrjit.so'], [LIBC, 'libc.so.6']])
    perf.mmap({ address, size: 0x1000, path: `/absent/${name}` });
  perf.threadName({ tid: PID + 1, name: '.NET BGC' })
    .sample({ ip: USER, count: 1 })
    .sample({ ip: USER, callers: [THROW + 4], count: 2 })
    .sample({ ip: 0x3000, count: 512 })
    .sample({ ip: JIT, count: 4 })
    .sample({ ip: LIBC, callers: [RUNTIME + 4, JIT + 4, USER + 4], count: 8 })
    .sample({ ip: LIBC, callers: [USER + 4, THROW + 4], count: 16 })
    .sample({ ip: RUNTIME, tid: PID + 1, count: 32 })
    .sample({ ip: RUNTIME, callers: [USER + 4], count: 64 })
    .sample({ ip: RUNTIME, callers: [THROW + 4, USER + 4], count: 128 })
    .sample({ ip: 0xffffffff81000000n, kernel: true, chain: [], tid: PID + 1, count: 256 });
  const file = saveRecording({
    perf,
    dump: new Jitdump()
      .load({ address: USER, name: 'void [app] Grid::Main()[QuickJitted]' })
      .load({ address: 0x3000, name: 'bare_stub' })
      .load({ address: THROW, name: 'void [System.Private.CoreLib] System.Runtime.EH::DispatchEx()[PreJIT]' }),
  });
  assert.deepEqual(samplesByName(file, 'category'), { 'user code': 3, JIT: 12, native: 16, GC: 32, unknown: 64, exceptions: 128, kernel: 256, 'other runtime': 512 });
  assert.equal(samplesByName(file, 'module')['/absent/libcoreclr.so'], 224);
});

test('calls lists inlined callers and callees, and counts recursion once', () => {
  const calls = (name) => {
    const { function: found, total_samples: total, callers, callees } = json(['calls', input, '-f', name]);
    return [found, total, ...[callers, callees].map((list) => list.map((call) => `${call.name} ${call.samples} ${call.inlined_percent}`))];
  };
  assert.deepEqual(calls('bit'), ['Util.bit', 50, ['App.mix 50 100', 'App.walk 30 100'], ['App.walk 30 0']]);
  assert.deepEqual(calls('App.walk'), ['App.walk', 30, ['App.walk 30 0', 'Util.bit 30 0'], ['App.walk 30 0', 'Util.bit 30 100']]);
  assert.deepEqual(calls('App.mix(long)'), ['App.mix', 10, ['App.main 10 100'], []]);
  assert.match(ok(['calls', input, '-f', 'App.main']).stdout, /81\.0% +81\.0% +81 +App\.mix\(int\) +98\.8% inlined$/m);
  refuses(['calls', input, '-f', 'nothing'], /no function matches/);
  refuses(['calls', inlinedScene({ stacks: false })], /record with -g/);
});

test('where several processes ran, compilations say whose they are', () => {
  const name = 'void [app] Grid::Main()[QuickJitted]';
  const file = saveRecording({
    dump: new Jitdump().load({ address: 0x1000, name }).load({ address: 0x2000, name }),
    perf: new PerfData().announce().sample({ ip: 0x1000 }).sample({ ip: 0x2000 }).sample({ pid: PID + 1, ip: 0x9000 }),
  });
  assert.match(ok(['report', file]).stdout, new RegExp(`1 of 2, pid ${PID}`));
  assert.doesNotMatch(ok(['report', input]).stdout, /pid/);
});
