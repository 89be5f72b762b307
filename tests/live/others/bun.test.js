import assert from 'node:assert/strict';
import { test } from 'node:test';

import { workload } from '../../support/jitscope.js';
import { assertLoop, needsTool, recordLoop, recordUnharmed, tool } from '../../support/other_runtimes.js';
import { needsAll, needsProgram } from '../../support/runtimes.js';

const bun = tool('bun');
const env = { DO_NOT_TRACK: '1' };
// The loop is short, and must not end before a compiler thread has optimised it.
const foreground = { ...env, BUN_JSC_useConcurrentJIT: '0' };

test('a function in Bun is one function with its tiers', needsTool(bun), () => {
  const profile = recordUnharmed([bun, workload('js/loop.cjs')], foreground);
  const { compilations } = assertLoop(profile, 'hot', { tier: /^(DFG|FTL)$/, callee: /^JSC-/ }).function;
  assert.ok(compilations.some(({ tier }) => tier === 'Baseline'));
});

test('code keeps its name if Bun exits while its dump is being written', needsAll(needsTool(bun), needsProgram('strace')), () => {
  // Each thread's second write takes a second, which is longer than the loop runs.
  const stalled = ['strace', '-f', '-o', '/dev/null', '-e', 'trace=write', '-e', 'inject=write:delay_enter=1000000:when=2'];
  const { profile } = recordLoop([...stalled, bun, workload('js/loop.cjs')], { env: foreground });
  assertLoop(profile, 'hot', { tier: /^(DFG|FTL)$/, callee: /^JSC-/ });
});

test("Bun's switch does not reach its children, nor override the user's", needsTool(bun), () => {
  const showInChild = 'require("child_process").execSync("echo [$BUN_JSC_useJITDump]", { stdio: "inherit" }); process.exit(3)';
  assert.equal(recordLoop([bun, '-e', showInChild], { env }).stdout, '[]\n');
  assert.equal(recordLoop([bun, '-e', showInChild], { env: { ...env, BUN_JSC_useJITDump: '0' } }).stdout, '[0]\n');
});

test('a child Bun runs although its parent left out the library, or our notes', needsTool(bun), () => {
  const child = 'let sum = 0; for (let i = 0; i < 1e6; i++) sum += i; console.log(sum)';
  const parent = `for (const dropped of [/^LD_PRELOAD/, /^JITSCOPE_ADDED/]) {
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !dropped.test(name)));
    console.log(Bun.spawnSync([process.execPath, '-e', '${child}'], { env }).stdout.toString().trim());
    console.log(Bun.spawnSync(['env'], { env }).stdout.includes('BUN_JSC'));
  }
  process.exit(3)`;
  assert.equal(recordLoop([bun, '-e', parent], { env }).stdout, '499999500000\nfalse\n'.repeat(2));
});
