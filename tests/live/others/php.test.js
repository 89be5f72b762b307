import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

import { json, scratch, workload } from '../../support/jitscope.js';
import { assertLoop, recordLoop, recordUnharmed } from '../../support/other_runtimes.js';
import { needsAll, needsProgram, needsX86 } from '../../support/runtimes.js';

const needsPhp = needsAll(needsX86, needsProgram('php'));
const php = (jit, ...rest) => ['php', '-d', 'opcache.enable_cli=1', '-d', 'opcache.jit_buffer_size=16M', '-d', `opcache.jit=${jit}`, ...rest];
const script = workload('php/loop.php');

test("both of PHP's JITs give names", needsPhp, () => {
  assertLoop(recordUnharmed(php('tracing', script)), 'hot', { tier: 'Trace', callee: /^rc_dtor_func$/ });
  assertLoop(recordLoop(php('function', script)).profile, 'hot', { tier: 'Function', callee: /^mod_function$/ });
});

test("PHP's JIT stays off, and the user's debug bits stay on", needsPhp, () => {
  const { profile, left } = recordLoop(php('off', script));
  assert.ok(!json(['report', profile]).functions.some(({ name }) => name === 'hot'));
  assert.deepEqual(left, []);

  const leaveOldMap = ['sh', '-c', 'touch -d yesterday /tmp/perf-$$.map; exec "$@"', 'sh'];
  assert.deepEqual(recordLoop([...leaveOldMap, 'php', '-n', '-r', 'exit(3);']).left, ['perf-PID.map']);

  const ini = `${scratch()}/php.ini`;
  fs.writeFileSync(ini, 'opcache.jit_debug=128\n');
  // An argument that names the setting would count as setting it.
  const show = ['-r', 'echo ini_get("opcache." . "jit_debug"); exit(3);'];
  assert.equal(recordLoop(php('off', '-c', ini, ...show)).stdout, String(128 | 16));
  for (const [text, shown] of [['0x180', 0x190], ['0200', 0x90], ['128|256', 0x190], ['1K', '1K']]) {
    fs.writeFileSync(ini, `opcache.jit_debug=${text}\n`);
    assert.equal(recordLoop(php('off', '-c', ini, ...show)).stdout, String(shown), text);
  }
  assert.equal(recordLoop(php('off', '-d', 'opcache.jit_debug=0', ...show)).stdout, '0');
});

test('a map that an ini file asks for stays, and no other', needsPhp, () => {
  const ini = `${scratch()}/php.ini`;
  for (const [bits, left] of [['16', ['perf-PID.map']], ['0x10', ['perf-PID.map']], ['32', ['perf-PID.map', 'jit-PID.dump']], ['0', []]]) {
    fs.writeFileSync(ini, `opcache.jit_debug=${bits}\n`);
    assert.deepEqual(recordLoop(php('tracing', '-c', ini, '-r', 'exit(3);')).left, left, bits);
  }
});
