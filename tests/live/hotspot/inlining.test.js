// `record --inlining` on real Java.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import { assertFirst, endsOf, record } from '../../support/inlining.js';
import { json, ok, workload } from '../../support/jitscope.js';
import { Session } from '../../support/recorder.js';
import { javaClasses, needsProgram } from '../../support/runtimes.js';

// Compiling in the foreground makes the tiers come at the same iteration on any machine.
// A profile holds only functions with samples, so sum and pick must not vanish into main.
const KEPT_APART = ['step', 'sum', 'pick'].map((name) => `-XX:CompileCommand=dontinline,Inlining::${name}`);
const javaCommand = (java, ...args) => [java, '-Xbatch', '-XX:CompileCommand=quiet', ...KEPT_APART, '-cp', javaClasses('inlining-java'), 'Inlining', ...args];
const JAVA_FIRST = ['Inlining.step', 'C2', 'Inlining.big', 'hot method too big'];

test('Java: the hot call is first, and traps and broken assumptions are told', needsProgram('javac'), () => {
  const result = record(javaCommand('java'));
  assertFirst(result, JAVA_FIRST, 'Inlining.rare');
  const line = fs.readFileSync(workload('inlining-java/Inlining.java'), 'utf8').split('\n').findIndex((text) => text.includes('tiny(big(x))')) + 1;
  assert.equal(result.failures[0].place, `Inlining.java:${line}`);
  assert.match(endsOf(result, 'Inlining.sum')[0].end_reason, /broken assumption .* by Inlining\$Square/);
  assert.deepEqual(endsOf(result, 'Inlining.pick').map((c) => [c.tier, c.end_reason, c.end_place]), [['C2', 'deoptimised: unstable_if', 'Inlining.pick@24']]);
});

test('Java: a hot call takes the reason that PrintInlining gives without a compilation', needsProgram('javac'), () => {
  const session = new Session();
  const [java, ...rest] = javaCommand('java');
  const { stdout } = session.record(['-g', '--', java, '-XX:+UnlockDiagnosticVMOptions', '-XX:+PrintInlining', ...rest]);
  const [first] = json(['inlining', session.profile, '-'], { input: stdout }).failures;
  assert.deepEqual([first.compilation, first.tier, first.callee, first.reason], JAVA_FIRST);
  assert.match(first.doubt, /does not tie it to this compilation/);
  assert.match(ok(['export', session.profile, '--format', 'folded']).stdout, /;call_stub;Inlining\.main;Inlining\./);
});

test('Java: a JVM that is killed still gives its decisions, and leaves no file', needsProgram('javac'), () => {
  const session = new Session();
  const { stdout } = session.record(['--inlining', '--', 'sh', '-c', 'echo $$; exec "$@"', '-', ...javaCommand('java', 'kill')], { status: 137 });
  const { failures: [first], warnings } = json(['inlining', session.profile]);
  assert.deepEqual([first.compilation, first.tier, first.callee, first.reason], JAVA_FIRST);
  assert.match(warnings.join(), /the inlining log hotspot-pid\d+.xml, line \d+: is cut short/);
  assert.deepEqual(fs.readdirSync('/tmp').filter((name) => name.endsWith(`_pid${parseInt(stdout)}.log`)), []);
});
