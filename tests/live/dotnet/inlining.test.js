// `record --inlining` on real .NET.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertNear, countUntilDone, needsBreakpoints } from '../../support/counts.js';
import { assertFirst, record, recordOnceCompiled } from '../../support/inlining.js';
import { json, ok } from '../../support/jitscope.js';
import { Session } from '../../support/recorder.js';
import { dotnetCommand, dotnetEnvironment, needsDotnet } from '../../support/runtimes.js';

// Without the usual pause before the next tier, it is reached however slow the machine.
const env = { ...dotnetEnvironment, DOTNET_TC_CallCountingDelayMs: '0' };
const DOTNET_FIRST = ['Calls::Step', 'OptimizedTier1', 'Calls::Guarded', 'has exception handling'];

for (const major of [8, 10]) {
  test(`.NET ${major}: the hot call is first`, needsDotnet(major), async () => {
    const result = await recordOnceCompiled([...dotnetCommand('inlining-cs', major), 'wait'], /Calls::Step\([^)]*\)\[OptimizedTier1\]/, env);
    assertFirst(result, DOTNET_FIRST, 'Calls::Rare');
    // The line is known only if the program lived until its last tier was inspected.
    assert.match(result.failures[0].place, /^(Program\.cs:35|statement at IL_[0-9a-f]{4})$/);
    assert.equal(result.failures.find(({ callee }) => callee === 'Calls::Fail').demoted, 'throws');
    assert.match(result.stderr, /note: Logging made .NET/);
  });
}

test('.NET: the hot call is first without stacks too, and diff says what one side inlined', needsDotnet(10), () => {
  const untiered = { env: { ...env, DOTNET_TieredCompilation: '0' }, options: ['--no-stacks'] };
  const [base, pinned] = ['BASE', 'PINNED'].map((define) => record(dotnetCommand('inlining-cs', 10, define), untiered));
  assert.deepEqual([base.ranked_by, base.failures[0].callee, base.failures[0].samples], ['callee_samples', 'Calls::Guarded', null]);
  assert.match(ok(['diff', base.profile, pinned.profile, '-f', 'Calls::Step']).stdout, /Calls::Tiny is inlined in base but not in new: noinline per IL/);
});

test('.NET: count gives how often each call ran', { skip: needsBreakpoints.skip || needsDotnet(10).skip }, async () => {
  const session = new Session();
  const flags = ['--inlining', '-f', 'Calls::Step', '--budget', '12000', '--duration', '60'];
  const { entries } = await countUntilDone(session, [...flags, '--', ...dotnetCommand('inlining-cs', 10), 'wait'], env);
  const { failures } = json(['inlining', session.profile, '-f', 'Calls::Step']);
  const runs = (callee) => failures.find((failure) => failure.callee === callee && failure.tier === 'OptimizedTier1').dynamic;
  assertNear(runs('Calls::Guarded'), entries, 0.01);
  // Three calls in one of 1,024 rounds.
  assert.ok(runs('Calls::Rare') > 0 && Math.abs(runs('Calls::Rare') / 3 - entries / 1024) <= 1.5, `${runs('Calls::Rare')} of ${entries}`);
});
