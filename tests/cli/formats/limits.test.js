// Each limit in docs/reference/inputs.md, under caps on memory and CPU time. Large files are sparse.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { capped } from '../../support/capped.js';
import { hotspotLog, nettrace, v8Rows } from '../../support/jit_logs.js';
import { fixture, scratch } from '../../support/jitscope.js';
import { stdio, x86 } from '../../support/listings.js';
import { Jitdump, PID, PerfData, perfMap, saveFiles, saveRecording, zstdStream } from '../../support/recordings.js';
import { needsProgram } from '../../support/runtimes.js';
import { folded, scriptWithStacks } from '../../support/stack_texts.js';

const MIB = 2 ** 20;
const GIB = 2 ** 30;
const map = perfMap([0x7f00_0000_1000, 0x10, 'f']);
const dump = () => new Jitdump().load({ address: 0x1000, name: 'f' });
const perf = () => new PerfData().announce().mmap({ address: 0x1000 }).sample({ ip: 0x1000 });
const saved = (content) => path.join(saveFiles({ input: content }), 'input');

function assertRefused(args, message, options) {
  const { status, stdout, stderr } = capped(args, options);
  assert.deepEqual([status, stdout, stderr], [2, '', `jitscope: ${message}\n`]);
}

for (const [name, kind, head, size, limit] of [
  ['a profile', 'profile', fs.readFileSync(fixture('format-2.profile')), 16 * GIB, '16 GiB'],
  ['a perf.data', 'perf.data', perf(), 64 * GIB, '64 GiB'],
  ['a jitdump', 'jitdump', dump(), 8 * GIB, '8 GiB'],
  ['perf script text', '\'perf script\' text', scriptWithStacks, 4 * GIB, '4 GiB'],
  ['folded stacks', 'file of folded stacks', folded, GIB, '1 GiB'],
  ['a HotSpot log', 'runtime\'s log', hotspotLog, GIB, '1 GiB'],
  ['a V8 log', 'runtime\'s log', v8Rows, GIB, '1 GiB'],
  ['a nettrace', 'runtime\'s log', nettrace(), GIB, '1 GiB'],
  ['a listing', 'listing', stdio(x86), 256 * MIB, '256 MiB'],
  ['a perf map', 'perf map', map, 256 * MIB, '256 MiB'],
]) {
  test(`${name} past its limit is refused before it is mapped`, () => {
    const file = saved(head);
    fs.truncateSync(file, size + 1);
    for (const command of ['report', 'diff'])
      assertRefused([command, file], `${file}: is larger than ${limit}, the limit for a ${kind}`, { mib: 200 });
  });
}

test('a jitdump or perf map past its limit costs a recording only its names', () => {
  for (const [name, size, limit] of [[`jit-${PID}.dump`, 8 * GIB, '8 GiB, the limit for a jitdump'], [`perf-${PID}.map`, GIB, '1 GiB, the limit for a perf map']]) {
    const input = saveRecording({ perf: perf(), dump: dump(), map });
    fs.truncateSync(path.join(path.dirname(input), name), size + 1);
    const { status, stderr } = capped(['report', input], { mib: 200 });
    assert.equal(status, 0);
    assert.ok(stderr.includes(`${name}: is larger than ${limit}`), stderr);
  }
});

test('a source file past its limit is named, and not read', () => {
  const cwd = scratch();
  const source = path.join(cwd, 'large.js');
  fs.writeFileSync(source, 'let secret;\n');
  fs.truncateSync(source, 64 * MIB + 1);
  const lines = new Jitdump().lines({ address: 0x1000, entries: [[0, 1, source]] }).load({ address: 0x1000, name: 'f' });
  const { stdout } = capped(['annotate', '--source', '--width', '300', saveRecording({ perf: perf(), dump: lines })], { cwd });
  assert.match(stdout, /large\.js.*larger than 64 MiB/);
  assert.doesNotMatch(stdout, /secret/);
});

test('a pipe that never ends is refused by what it starts with', () => {
  const { status, stderr } = capped(['report', '-'], { feed: 'cat /dev/zero' });
  assert.equal(status, 2);
  assert.match(stderr, /^jitscope: standard input: not a jitscope/);
  assertRefused(['report', '-'], 'standard input: is larger than 256 MiB, the limit for a perf map', { feed: `yes '${map.trim()}'` });
});

test('a compressed bomb is refused by what it starts with', () => {
  const bomb = saved(zstdStream([Buffer.from(stdio(x86)), ...Array(10_000).fill(128 << 10)]));
  assertRefused(['report', bomb], `${bomb}: is larger than 256 MiB, the limit for a listing`);
});

test('too many lines in a perf map or a log', () => {
  const file = saved(map + '\n'.repeat(5_000_000));
  assertRefused(['report', file], `${file}: has more than 5000000 lines, the limit for a perf map`);
  const log = saved(v8Rows + '\n'.repeat(10_000_000));
  assertRefused(['inlining', log], `${log}: has more than 10000000 lines, the limit for a runtime's log`);
});

test('too many pieces of code in a jitdump', needsProgram('zstd'), () => {
  const pack = (input) => execFileSync('zstd', ['-c'], { input });
  const { header, records } = new Jitdump().load({ address: 0x1000, name: 'f', code: [0xc3] });
  const file = saved(Buffer.concat([pack(header), ...Array(501).fill(pack(Buffer.concat(Array(10_000).fill(records[0]))))]));
  assertRefused(['report', file], `${file}: has more than 5000000 pieces of code, the limit for a jitdump`, { mib: 2048, seconds: 20 });
});

test('too many frames in stacks as text', () => {
  const file = saved(`${folded}${'f;'.repeat(11_000_000)}g 1\n`);
  assertRefused(['report', file], `${file}, line 5: more than 10000000 distinct frames, the limit for stacks as text`, { mib: 2048, seconds: 30 });
});

test('warnings and settings past their limits are left out, with a warning', () => {
  const warningsOf = (type, count, text) => {
    const recording = new PerfData().sample({ ip: 0x1000 });
    for (let i = 0; i < count; i++) recording.record(type, 0, Buffer.concat([Buffer.from(text(i))], 24));
    return JSON.parse(capped(['report', '--format', 'json', saved(recording.pipeBytes())]).stdout).warnings;
  };
  const warnings = warningsOf(0x4a02, 1100, (i) => `warning ${i}`);
  assert.equal(warnings.length, 1001);
  assert.match(warnings[1000], /input: warnings past the limit of 1000 are left out/);
  assert.match(warningsOf(0x4a01, 10_100, (i) => `key${i}\0value`).join(), /input: settings past the limit of 10000 are left out/);
});
