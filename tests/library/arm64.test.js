import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import test from 'node:test';

import { needs } from '../support/runtimes.js';
import { buildTests, quietly } from './building.js';

const [COMPILER, EMULATOR] = ['aarch64-linux-gnu-gcc', 'qemu-aarch64'];
const hasTools = [COMPILER, EMULATOR].every((tool) => spawnSync(tool, ['--version']).status === 0);

test("the library's tests pass on arm64", needs(hasTools, `${COMPILER} and ${EMULATOR}`), () => {
  const output = quietly(EMULATOR, [buildTests(COMPILER, ['-O2', '-static'])]);
  assert.match(output, /^ok plans_are_the_same_in_every_run_and_on_every_machine$/m);
  assert.match(output, /^\d\d+ passed$/m);
});
