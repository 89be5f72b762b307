import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { scratch, workload } from '../../support/jitscope.js';
import { assertLoop, needsTool, recordLoop, recordUnharmed, tool } from '../../support/other_runtimes.js';

const julia = tool('julia');

test("Julia's functions have names without their serial numbers", needsTool(julia), () => {
  const home = scratch();
  const profile = recordUnharmed([julia, '--startup-file=no', workload('julia/loop.jl')], { HOME: home });
  assertLoop(profile, 'hot', { callee: /^mix$/ });
  assert.ok(!fs.existsSync(`${home}/.debug`));
});

test('a child that is started without the library does not get the switch', needsTool(julia), () => {
  const parent = 'delete!(ENV, "LD_PRELOAD"); run(`sh -c \'echo [$ENABLE_JITPROFILING$JITDUMPDIR]\'`); exit(3)';
  assert.equal(recordLoop([julia, '--startup-file=no', '-e', parent], { env: { HOME: scratch() } }).stdout, '[]\n');
});

test("a dump that the user did not ask for stays out of their JITDUMPDIR, which Julia's children still get", needsTool(julia), () => {
  const theirs = scratch();
  const { stdout } = recordLoop([julia, '--startup-file=no', '-e', 'run(`printenv JITDUMPDIR`); exit(3)'], { env: { HOME: scratch(), JITDUMPDIR: theirs } });
  assert.deepEqual([stdout, fs.readdirSync(theirs)], [`${theirs}\n`, []]);
});
