import assert from 'node:assert/strict';
import { test } from 'node:test';

import { scratch, workload } from '../../support/jitscope.js';
import { assertLoop, needsTool, recordLoop, recordUnharmed, tool } from '../../support/other_runtimes.js';
import { FOREGROUND_JIT } from '../../support/runtimes.js';

const deno = tool('deno');
const env = { DENO_NO_UPDATE_CHECK: '1', DENO_DIR: scratch() };

test("Deno's functions have V8's names and tiers", needsTool(deno), () => {
  const profile = recordUnharmed([deno, 'run', `--v8-flags=${FOREGROUND_JIT}`, workload('js/loop.cjs')], env);
  assertLoop(profile, 'hot', { tier: /^(Maglev|TurboFan)/, callee: /^Builtin:/ });
});

test("the user's own V8 flags hold in Deno, and its children see only those", needsTool(deno), () => {
  const show = 'console.log(typeof gc); new Deno.Command("printenv", { args: ["DENO_V8_FLAGS"], stdout: "inherit" }).outputSync(); Deno.exit(3)';
  const { stdout } = recordLoop([deno, 'eval', show], { env: { ...env, DENO_V8_FLAGS: '--expose-gc' } });
  assert.equal(stdout, 'function\n--expose-gc\n');
  const withoutLibrary = recordLoop([deno, 'eval', `Deno.env.delete("LD_PRELOAD"); ${show}`], { env: { ...env, DENO_V8_FLAGS: '--expose-gc' } });
  assert.equal(withoutLibrary.stdout, stdout);
});
