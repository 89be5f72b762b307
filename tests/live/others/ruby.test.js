import assert from 'node:assert/strict';
import { test } from 'node:test';

import { json, workload } from '../../support/jitscope.js';
import { needsTool, recordLoop, tool } from '../../support/other_runtimes.js';

const ruby = tool('ruby');
const script = workload('ruby/loop.rb');

test("Ruby gets a hint, and with its switch YJIT's blocks are one method", needsTool(ruby), () => {
  const plain = recordLoop([ruby, script]);
  assert.match(plain.stdout, /^\d+\n$/);
  assert.equal(plain.stderr.match(/add `--yjit-perf`/g).length, 1);
  assert.deepEqual(plain.left, []);

  const { profile, stderr } = recordLoop([ruby, '--yjit-perf', script]);
  assert.doesNotMatch(stderr, /no names/);
  const methods = json(['report', profile]).functions.filter(({ name }) => /^hot\b|\bhot@/.test(name));
  assert.deepEqual(methods.map(({ name }) => name), ['hot']);
  assert.ok(json(['annotate', profile, '-f', 'hot']).loops.length > 0);
  for (const { tier } of methods[0].compilations) assert.equal(tier, 'YJIT');
});
