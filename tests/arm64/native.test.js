// C programs and LuaJIT on arm64, and what its PMU and breakpoints give.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json, sourceDir, workload } from '../support/jitscope.js';
import { assertPaths, assertStacksAreWhole, stacksOf } from '../support/stacks.js';
import { ownWorkload, recordStacks, SAMPLERS, sharedGuest } from './guest.js';

const programSource = (name) => path.join(sourceDir, `tests/programs/${name}.c`);

const guest = sharedGuest(() => {
  guest.compile(ownWorkload('leaves.c'));
  guest.compile(workload('c/stacks.c'), '-fomit-frame-pointer');
  guest.compile(programSource('waiting_calls'));
  guest.install(workload('lua/loop.lua'));
});

function assertLeavesKeepCallers(input, outermost) {
  const stacks = stacksOf(input);
  for (const leaf of ['tail_leaf', 'table_leaf', 'scale']) assertPaths(stacks, new RegExp(`${leaf}$`), new RegExp(`${outermost};parent;${leaf}$`));
}

for (const sampler of SAMPLERS) {
  test(`${sampler}: a function without a frame keeps its callers`, async () => {
    assertLeavesKeepCallers(await recordStacks(guest, 'leaves 200000', sampler), '^_start;.*;main');
  });

  test(`${sampler}: stacks pass through libc, signal handlers and the vDSO, with signed return addresses`, async () => {
    const profile = await recordStacks(guest, 'stacks paths 100', sampler);
    const stacks = stacksOf(profile);
    assertStacksAreWhole(profile);
    assertPaths(stacks, /;compare/, /;(main|worker);repeat;sort;qsort.*;compare(;spin)?$/);
    assertPaths(stacks, /;handler/, /^_start;.*;main;repeat;signal_self;raise;.*;handler(;spin)?$/);
    assertPaths(stacks, /clock_gettime$/, /;(main|worker);repeat;(read_clock|used_ms);clock_gettime/);
  });
}

for (const [mode, outermost] of [['fp', ';main'], ['dwarf,32768', '']])
  test(`a perf.data with --call-graph ${mode} keeps those callers too`, async () => {
    const { file } = await guest.run(`perf record -q -e cpu-clock -F 1000 --call-graph ${mode} leaves 200000 && jitscope import perf.data -o imported.profile`);
    assertLeavesKeepCallers(file('imported.profile'), outermost);
  });

test('the ptrace sampler leaves the results of system calls alone', async () => {
  const copy = await guest.run('jitscope record -- dd if=/dev/zero of=/dev/null bs=64M count=3', 'ptrace');
  assert.match(copy.stderr, /^201326592 bytes/m);
  assert.equal((await guest.run('jitscope record -F 10000 -- waiting_calls', 'ptrace')).stdout, 'done\n');
});

test('the ptrace sampler leaves a set-group-ID program its privilege', async () => {
  const plain = guest.compile(programSource('exec_chain'));
  fs.copyFileSync(plain, `${plain}.privileged`);
  fs.chmodSync(`${plain}.privileged`, 0o2755);
  const chain = '/opt/test/exec_chain /opt/test/exec_chain /opt/test/exec_chain.privileged 60';
  assert.equal((await guest.run(`${chain}; jitscope record -F 10000 -- ${chain}`, 'ptrace')).stdout, 'done\ndone\n');
});

test('a PMU that accepts any precision, but gives none, is not taken to be precise', async () => {
  const { stdout, file } = await guest.run(`
    jitscope doctor --format json
    jitscope record -o default.profile -- leaves 20000
    jitscope record -o cycles.profile -e cycles -- leaves 50000`);
  const pmu = JSON.parse(stdout).checks.find(({ id }) => id === 'pmu');
  assert.equal(pmu.works, true);
  assert.match(JSON.stringify(pmu), /cycles/);
  assert.doesNotMatch(JSON.stringify(pmu), /cache-misses/);
  assert.equal(json(['report', file('default.profile')]).events[0].name, 'cpu-clock');
  const { events, warnings } = json(['report', file('cycles.profile')]);
  assert.deepEqual([events[0].name, events[0].precision, warnings], ['cycles', 0, []]);
  assert.match(JSON.stringify(json(['annotate', file('cycles.profile'), '-f', 'scale']).notes), /skid/);
});

test('annotate shows a floating-point constant, and the same on both architectures', async () => {
  const { stdout, file } = await guest.run('jitscope record -- leaves 20000; jitscope annotate -f scale --format json');
  const { instructions } = JSON.parse(stdout);
  assert.match(JSON.stringify(instructions), /\b3\.1\b/);
  assert.deepEqual(instructions, json(['annotate', file('jitscope.profile'), '-f', 'scale']).instructions);
});

test("count reads GCC's jump table, and counts each case exactly", async () => {
  const { stdout } = await guest.run('jitscope count --format json -f table_leaf -- leaves 50');
  const { entries, entries_error: error, edges, blocks, loops } = JSON.parse(stdout);
  assert.deepEqual([entries, error ?? 0, loops[0].trips], [50, 0, 64]);
  const cases = blocks.map((block) => edges.filter((edge) => edge.from === block.offset)).find((out) => out.length > 2);
  assert.ok(cases.length >= 15);
  assert.deepEqual(new Set(cases.map((edge) => edge.count)), new Set([200]));
});

test("LuaJIT's side exits are guards", async () => {
  const { file } = await guest.run('jitscope record -- luajit /opt/test/loop.lua');
  const { loops } = json(['annotate', file('jitscope.profile')]);
  assert.equal(loops.find((loop) => loop.percent > 50).guards, 1);
});
