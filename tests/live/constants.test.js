// Floating-point constants lie outside the code that loads them, and a diff must still see them change.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import test from 'node:test';

import { jdks } from '../support/java.js';
import { json, ok, scratch, workload } from '../support/jitscope.js';
import { dotnetCommand, dotnetEnvironment, javaClasses, needsDotnet } from '../support/runtimes.js';

const onX86 = { skip: process.arch !== 'x64' && 'skipped: written for x86-64' };

function record(command, env) {
  const profile = path.join(scratch(), 'run.profile');
  ok(['record', '-o', profile, '--', ...command], { env });
  return profile;
}

/** `run(factor)` records a function that computes x * factor + 3.1. Returns its diff. */
function assertFactorIsSeen(name, run) {
  const [base, again, variant] = [0.625, 0.625, 0.75].map(run);
  const constants = json(['annotate', base, '-f', name]).instructions.flatMap((row) => row.constant ?? []);
  assert.deepEqual([...new Set(constants)].sort(), ['0.625', '3.1']);
  assert.match(ok(['annotate', base, '-f', name, '--full']).stdout, /= 0\.625/);

  const codeChanged = (other) => json(['diff', base, other]).functions.find((row) => row.name === name).code_changed;
  assert.deepEqual([codeChanged(again), codeChanged(variant)], [false, true]);
  const [diffed] = json(['diff', base, variant, '-f', name]).functions;
  const changes = diffed.rows.filter((row) => !['same', 'renamed'].includes(row.kind));
  assert.deepEqual(new Set(changes.map((row) => `${row.base.constant} ${row.new.constant}`)), new Set(['0.625 0.75']));
  assert.match(ok(['diff', base, variant, '-f', name]).stdout, /\[= 0\.625\][^]*\[= 0\.75\]/);
  return diffed;
}

test('native code, whose variables are not taken for constants', onX86, () => {
  const { findings } = assertFactorIsSeen('scale', (factor) => {
    const built = path.join(scratch(), 'scale');
    execFileSync('cc', ['-O2', `-DFACTOR=${factor}`, workload('c/scale.c'), '-o', built]);
    return record([built]);
  });
  assert.match(findings.at(-1), /^1 floating-point or vector operand .* not compared$/);
});

for (const major of [8, 10]) {
  test(`.NET ${major}`, onX86.skip ? onX86 : needsDotnet(major), () => {
    assertFactorIsSeen('Bench::Scale', (factor) =>
      record([...dotnetCommand('cs', major, factor === 0.75 ? 'VARIANT' : 'BASE'), 'scale', '300000000'], dotnetEnvironment),
    );
  });
}

for (const [major, java, options] of jdks) {
  test(`JDK ${major}`, onX86.skip ? onX86 : options, () => {
    const flags = ['-Xbatch', '-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,Scale::scale'];
    assertFactorIsSeen('Scale.scale', (factor) => record([java, ...flags, `-Dfactor=${factor}`, '-cp', javaClasses('java'), 'Scale']));
  });
}
