// The code that really ran, and what it called: read from real runtimes while they are recorded.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { json, ok, program, scratch, sum, workload } from '../support/jitscope.js';
import { assertLoopIsHot } from '../support/recorder.js';
import { dotnetCommand, dotnetEnvironment, FOREGROUND_JIT, needsAll, needsDotnet, needsProgram, needsX86 } from '../support/runtimes.js';
import { assertShare, assertShareAtLeast } from '../support/statistics.js';

function record(command, sampler = 'auto') {
  const profile = path.join(scratch(), 'run.profile');
  const { stdout } = ok(['record', '-g', '--sampler', sampler, '--duration', '120', '-o', profile, '--', ...command], { env: dotnetEnvironment });
  return { profile, stdout };
}

const annotate = (profile, name) => json(['annotate', profile, '-f', name]);
const compilations = (profile, name) => json(['annotate', profile, '-f', name, '--compilation', 'all']).compilations;
const text = (shown) => shown.instructions.map((insn) => insn.text).join('\n');

/** A call also carries the samples of the stubs on its way, so it may have more than its callee. */
function assertAllBeneath(beneath, callee) {
  assertShareAtLeast(Math.min(beneath, callee.samples), callee.samples, 0.995, `beneath the call of ${callee.name}`);
}

function assertOnBoundaries(shown) {
  assert.equal(sum(shown.instructions, (insn) => insn.samples), shown.compilation.samples);
  assert.equal(sum(shown.instructions, (insn) => insn.samples_inside), 0);
}

for (const major of [8, 10]) {
  for (const sampler of ['auto', 'ptrace']) {
    test(`.NET ${major}, ${sampler}: the write barrier is shown as it ran`, needsDotnet(major), () => {
      const { profile } = record([...dotnetCommand('cs', major), 'wb', '4000'], sampler);
      // Which of the two is hotter depends on the processor.
      const hottest = json(['report', profile, '--limit', '2']).functions.map((f) => f.name);
      assert.deepEqual(hottest.sort(), ['Bench::Store', 'JIT_WriteBarrier']);
      const barrier = annotate(profile, 'JIT_WriteBarrier');
      assert.doesNotMatch(text(barrier), /f0f0f0f0/);
      assertOnBoundaries(barrier);
      const call = annotate(profile, 'Bench::Store').instructions.find((insn) => insn.target === 'JIT_WriteBarrier');
      assert.ok(call.samples_beneath > 0);
    });
  }

  test(`.NET ${major}: a call through a cell is named and carries its callee's samples`, needsDotnet(major), () => {
    const { profile } = record([...dotnetCommand('cs', major), 'throws', '20000']);
    const leaf = json(['report', profile]).functions.find((f) => f.name === 'Bench::Leaf');
    const calls = compilations(profile, 'Bench::Checked').map((shown) =>
      shown.instructions.filter((insn) => insn.target === 'Bench::Leaf'),
    );
    assert.equal(calls.at(-1).length, 1);
    // Optimised, Leaf has no frame, so frame pointers alone would skip Checked.
    const beneath = sum(calls.flat(), (call) => call.samples_beneath);
    assertAllBeneath(beneath, leaf);
  });
}

test('a LuaJIT loop is found and annotated', needsAll(needsX86, needsProgram('luajit')), () => {
  const shown = json(['annotate', record(['luajit', workload('lua/loop.lua')]).profile]);
  assert.match(shown.function, /^TRACE_\d+$/);
  assert.equal(shown.compilation.of, 1);
  assert.match(text(shown), /ro[lr]/);
  assertLoopIsHot(shown, 0.96);
  assertOnBoundaries(shown);
});

test("Node's calls have names and its instructions source lines", () => {
  const script = workload('js/recompile.js');
  const shown = annotate(record([process.execPath, FOREGROUND_JIT, script, '0.1']).profile, 'hot');
  const lines = fs.readFileSync(script, 'utf8').split('\n');
  const hottest = shown.instructions.reduce((a, b) => (b.samples > a.samples ? b : a));
  assert.equal(hottest.source[0].file, script);
  assert.match(lines[hottest.source[0].line - 1], /for|[-+*^]=|=.*[-+*^|]/);
  const calls = shown.instructions.filter((insn) => /^(call|bl)/.test(insn.text));
  assert.ok(calls.length > 0);
  for (const call of calls) assert.match(call.target, /^(Builtin|Runtime::)/);
});

/** Each phase of the test JIT runs equally long, but a change is dated only to the next reading of its page. */
function assertHalves(a, b) {
  assertShare(a, a + b, [0.46, 0.54]);
}

test('code that is replaced is kept apart, and code that is patched is not', needsX86, () => {
  const { profile, stdout } = record([program('patching_jit'), 'map']);
  fs.rmSync(stdout.trim(), { force: true });
  const replaced = compilations(profile, 'replaced').filter((shown) => shown.instructions.some((insn) => insn.text));
  assert.deepEqual(replaced.map((shown) => text(shown).split(' ')[0]), ['add', 'imul']);
  replaced.forEach(assertOnBoundaries);
  assertHalves(...replaced.map((shown) => shown.compilation.samples));

  const patched = annotate(profile, 'patched');
  assert.equal(patched.compilation.of, 1);
  assert.ok(patched.notes.some((note) => note.kind === 'patched'));
  const call = patched.instructions.find((insn) => insn.text.startsWith('call'));
  assert.match(call.target, /^(first|second)$/);
  assert.deepEqual(call.callees.map((callee) => callee.name).filter((name) => /^(first|second)$/.test(name)).sort(), ['first', 'second']);
});

test('a JIT with no perf support is split into its routines', needsX86, () => {
  const { profile } = record([program('patching_jit')]);
  const report = json(['report', profile]);
  const routines = report.functions.filter((f) => f.name.startsWith('jit_code_'));
  assert.equal(routines.length, 5);
  const shown = [...new Set(routines.map((f) => f.name))].map((name) => annotate(profile, name));
  shown.forEach(assertOnBoundaries);
  assert.deepEqual(shown.map((one) => text(one).split(' ')[0]).sort(), ['add', 'bswap', 'imul', 'push']);
});

test('a call through the PLT names the library function, and carries its samples', () => {
  const { profile } = record([program('library_calls')]);
  const callee = json(['report', profile]).functions.find((f) => f.name === 'rand_r');
  const call = annotate(profile, 'main').instructions.find((insn) => insn.target === 'rand_r');
  assertAllBeneath(call.samples_beneath, callee);
});
