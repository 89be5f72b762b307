import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import test from 'node:test';

import { buildTests, quietly } from './building.js';

test('TSan finds no race', () => {
  const program = buildTests('cc', ['-O1', '-g', '-fsanitize=thread']);
  // Older TSan runtimes cannot start where addresses are very random.
  const launcher = spawnSync('setarch', ['-R', 'true']).status === 0 ? ['setarch', '-R'] : ['env'];
  assert.match(quietly(launcher[0], [...launcher.slice(1), program, 'threads']), /^[1-9]\d* passed$/m);
});
