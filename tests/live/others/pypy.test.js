import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { json, scratch, workload } from '../../support/jitscope.js';
import { assertLoop, recordLoop, recordUnharmed } from '../../support/other_runtimes.js';
import { needsAll, needsProgram, needsX86 } from '../../support/runtimes.js';

const needsPypy = needsAll(needsX86, needsProgram('pypy3'));
const pypy = (count) => ['pypy3', workload('python/loop.py'), String(count)];

test("PyPy's traces are named after their function", needsPypy, () => {
  assertLoop(recordUnharmed(pypy(5_000_000)), 'hot', { tier: 'Trace', callee: /^libpypy/ });
});

test("PyPy's bridges are named after the function where they start", needsPypy, () => {
  // The loop is traced before the second branch is ever taken, so that branch runs in a bridge.
  const program = `def split(n):
    x = 1
    for i in range(n):
        if i < 10000: x += 1
        else: x = (x * 31 + i) % 1009 % 997 % 991
    return x
split(20_000_000)
exit(3)`;
  const { profile } = recordLoop(['pypy3', '-c', program]);
  const { compilations } = json(['annotate', profile, '-f', 'split', '--compilation', 'all']);
  assert.ok(compilations.some(({ compilation }) => compilation.tier === 'Bridge' && compilation.samples > 0));
});

test("the user's own PyPy log is written as asked", needsPypy, () => {
  const log = `${scratch()}/log`;
  recordLoop(pypy(10_000), { env: { PYPYLOG: `jit-summary:${log}` } });
  assert.match(fs.readFileSync(log, 'utf8'), /^\[\w+\] \{jit-summary\n/);
});

test('a child that is started without the library does not get the switch', needsPypy, () => {
  const parent = `import os, subprocess
del os.environ['LD_PRELOAD']
os.system('echo [$PYPYLOG]')
subprocess.run(['sh', '-c', 'echo [$PYPYLOG]'], env=os.environ)
exit(3)`;
  assert.equal(recordLoop(['pypy3', '-c', parent]).stdout, '[]\n[]\n');
});

test('a forked PyPy that is killed keeps the names of its latest traces', needsPypy, () => {
  const program = `import os
def last(n):
    x = 1
    for i in range(n): x = (x * 31 + i) % 1009 % 997
if os.fork():
    os.wait()
    exit(3)
last(20_000_000)
os.kill(os.getpid(), 9)`;
  assert.ok(json(['report', recordLoop(['pypy3', '-c', program]).profile]).functions.some(({ name }) => name === 'last'));
});
