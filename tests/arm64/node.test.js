// Node 20 on arm64, in Debian's build, whose libnode has no symbol table.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertNamesEdits, assertNoChange } from '../support/edits.js';
import { json, scratch, workload } from '../support/jitscope.js';
import { assertPaths, assertStacksAreWhole, stacksOf } from '../support/stacks.js';
import { assertWithinError } from '../support/statistics.js';
import { BASE_WORDS, OTHER_WORDS, wordsProgram } from '../support/v8_words.js';
import { countUntilDone, ownWorkload, recordStacks, recordUntilInspected, SAMPLERS, sharedGuest } from './guest.js';

const guest = sharedGuest(() => {
  for (const script of [ownWorkload('recursion.cjs'), workload('js/nests.js'), workload('js/planted.js')]) guest.install(script);
});

const UNTIL_INPUT_ENDS = `
console.log('warm');
process.stdin.on('end', () => process.exit()).resume();
setInterval(() => { for (let i = 0; i < 1000; i++) call(shapes, keyed, 64); }, 100);`;

function recordWords(words, sampler) {
  const script = path.join(scratch(), 'words.js');
  fs.writeFileSync(script, wordsProgram(words, 0.1) + UNTIL_INPUT_ENDS);
  return recordUntilInspected(guest, `env SECRET=hunter2 node --allow-natives-syntax ${guest.install(script)}`, '*hot', sampler);
}

for (const sampler of SAMPLERS)
  test(`${sampler}: JavaScript has names, lines and whole stacks`, async () => {
    const profile = await recordStacks(guest, 'node /opt/test/recursion.cjs', sampler);
    assertStacksAreWhole(profile);
    assertPaths(stacksOf(profile), /;fib[^;]*$/, /^_start;.*;node::Start;.*;repeat[^;]*(;fib[^;]*)+$/);
    const { compilation, instructions } = json(['annotate', profile, '-f', 'fib']);
    assert.equal(compilation.tier, 'TurboFan');
    assert.ok(instructions.some((row) => row.source?.[0].line === 3));
  });

test('code refers to things by name, and a diff tells edits from moved objects', async () => {
  const base = await recordWords(BASE_WORDS, 'perf');
  const { instructions } = json(['annotate', base, '-f', 'hot']);
  const names = new Set(instructions.flatMap(({ references }) => references.map(({ kind, name }) => `${kind} ${name}`)));
  const wanted = ['class Circle {r, x, tag}', 'field Circle.r', 'string round', 'static total', 'method remote', 'runtime true_value', 'runtime StackGuard::address_of_jslimit()'];
  assert.deepEqual(wanted.filter((name) => !names.has(name)), [], [...names].join('; '));
  const poolLoads = instructions.filter(({ text }) => /^ldr +x\d+, 0x/.test(text));
  assert.ok(poolLoads.length > 20);
  assert.deepEqual(poolLoads.filter(({ references }) => !references.length), []);
  assert.ok(instructions.some((row) => row.target === 'Runtime::StackGuardWithGap'));
  assert.ok(instructions.some((row) => row.role === 'bounds-check' && row.guard_reason === 'out of bounds'));

  assertNoChange(base, await recordWords(BASE_WORDS, 'ptrace'), 'hot');
  const edits = ['shape', 'text', 'global', 'object', 'callee'].map((word) => [BASE_WORDS[word], OTHER_WORDS[word]]);
  assertNamesEdits(base, await recordWords(OTHER_WORDS, 'perf'), { hot: edits });
});

test('bench tells benchmarks apart, and prices their loops', async () => {
  const profile = (await guest.run('jitscope bench -- node /opt/test/planted.js 0')).file('jitscope.profile');
  assert.deepEqual(json(['report', profile]).benchmarks.map(({ name }) => name), ['one', 'two', 'three']);
  for (const name of ['one', 'two', 'three']) {
    const code = json(['annotate', profile, '--benchmark', name]);
    assert.ok([name, 'repeat'].includes(code.function), code.function);
    assert.ok(code.loops.some((loop) => loop.percent > 50 && loop.ns_per_op > 0));
  }
});

test('count waits for TurboFan, and finds the trips', async () => {
  const { compilation, loops } = await countUntilDone(guest, 'plain', 'node --no-turbo-inlining /opt/test/nests.js plain 10 64');
  assert.equal(compilation.tier, 'TurboFan');
  const inner = loops.reduce((a, b) => (b.iterations > a.iterations ? b : a));
  // One iteration may be peeled off.
  assertWithinError(inner.trips, 63.5, inner.trips_error + 0.5, JSON.stringify(loops));
});
