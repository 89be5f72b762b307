// `record --inlining` on real .NET.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertFirst, record } from '../support/inlining.js';
import { ok } from '../support/jitscope.js';
import { dotnetCommand, dotnetEnvironment, needsDotnet } from '../support/runtimes.js';

// Without the usual pause before the next tier, it is reached however slow the machine.
const env = { ...dotnetEnvironment, DOTNET_TC_CallCountingDelayMs: '0' };
const DOTNET_FIRST = ['Calls::Step', 'OptimizedTier1', 'Calls::Guarded', 'has exception handling'];

for (const major of [8, 10]) {
  test(`.NET ${major}: the hot call is first`, needsDotnet(major), () => {
    const result = record(dotnetCommand('inlining-cs', major), { env });
    assertFirst(result, DOTNET_FIRST, 'Calls::Rare');
    assert.match(result.failures[0].place, /^statement at IL_/);
    assert.equal(result.failures.find(({ callee }) => callee === 'Calls::Fail').demoted, 'throws');
    assert.match(result.stderr, /note: Logging made .NET/);
  });
}

test('.NET: the hot call is first without stacks too, and diff says what one side inlined', needsDotnet(10), () => {
  const [base, pinned] = ['BASE', 'PINNED'].map((define) => record(dotnetCommand('inlining-cs', 10, define), { env, options: ['--no-stacks'] }));
  assert.deepEqual([base.ranked_by, base.failures[0].callee, base.failures[0].samples], ['callee_samples', 'Calls::Guarded', null]);
  assert.match(ok(['diff', base.profile, pinned.profile, '-f', 'Calls::Step']).stdout, /Calls::Tiny is inlined in base but not in new: noinline per IL/);
});
