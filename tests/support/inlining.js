// What the tests of `record --inlining` share.
import assert from 'node:assert/strict';

import { json } from './jitscope.js';
import { hasWorked, Session, userSeconds } from './recorder.js';

function inliningOf(session, result, stdout) {
  assert.equal(result.stdout, stdout);
  assert.deepEqual(session.files(), ['jitscope.profile']);
  return { profile: session.profile, stderr: result.stderr, ...json(['inlining', session.profile]) };
}

/** Records the command, and returns what `inlining` says of it. */
export function record(command, { options = [], stdout = 'done\n', ...rest } = {}) {
  const session = new Session();
  return inliningOf(session, session.record(['--inlining', ...options, '--', ...command], rest), stdout);
}

/** The same for a command that runs until its input ends. Most of its time is spent after `symbol` has been compiled. */
export async function recordOnceCompiled(command, symbol, env) {
  const session = new Session();
  const job = session.start(['--inlining', '--', ...command], { env });
  try {
    const pid = await session.hasDump(symbol);
    await hasWorked(pid, userSeconds(pid) + 0.2);
  } finally {
    job.child.stdin.end();
  }
  assert.equal(await job.ended, 0, job.stderr);
  assert.deepEqual(session.spools(), []);
  return inliningOf(session, job, 'done\n');
}

/** The first failure is that call, in its caller's optimised code, and annotate shows it there. */
export function assertFirst({ profile, failures, warnings }, expected, cold) {
  const [first] = failures;
  assert.deepEqual([first.compilation, first.tier, first.callee, first.reason?.replace(/ \(.*/, '')], expected, JSON.stringify(failures.slice(0, 3)));
  assert.ok(failures.some((failure) => failure.callee === cold && failure.logged));
  assert.deepEqual(warnings.filter((warning) => /log/.test(warning)), []);
  const { compilation, instructions } = json(['annotate', profile, '-f', first.compilation, '--compilation', String(first.compilation_index)]);
  assert.equal(compilation.tier, first.tier);
  const call = instructions.find(({ offset }) => offset === first.offsets[0]);
  assert.match(call.text, /^(call|bl)/);
  assert.deepEqual([call.not_inlined, call.samples_beneath], [first.reason, first.samples]);
}

export const endsOf = ({ recompiled }, name) => recompiled.find((row) => row.function === name).compilations.filter((c) => c.end_reason?.startsWith('deoptimised'));
