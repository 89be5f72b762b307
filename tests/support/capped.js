// Runs jitscope under caps on its address space, CPU time and open files.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { binary } from './jitscope.js';

// ASan reserves terabytes of address space, and is several times slower.
const isSanitized = fs.readFileSync(binary).includes('__asan_init');

/** Asserts that no cap ended it. `feed` is a shell command whose output is piped in. */
export function capped(args, { mib = 1024, seconds = 10, feed = 'true', cwd } = {}) {
  const caps = isSanitized ? `ulimit -t ${5 * seconds}` : `ulimit -t ${seconds} -v ${mib << 10}`;
  const result = spawnSync('bash', ['-c', `${caps} -c 0 -n 256; ${feed} 2>/dev/null | "$@"`, 'bash', binary, ...args],
    // Each thread's own arena would reserve 64 MiB.
    { encoding: 'utf8', maxBuffer: 1 << 30, cwd, env: { ...process.env, MALLOC_ARENA_MAX: '1' } });
  assert.doesNotMatch(result.stderr, /Sanitizer|runtime error:|out of memory/);
  assert.ok([0, 2].includes(result.status), `jitscope ${args.join(' ')} passed a cap: status ${result.status}\n${result.stderr}`);
  return result;
}
