// Compiles the library with its tests, by a compiler other than the build's.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { scratch, sourceDir } from '../support/jitscope.js';

export const sourcesIn = (directory) =>
  fs.readdirSync(path.resolve(sourceDir, directory)).filter((name) => name.endsWith('.c')).map((name) => path.resolve(sourceDir, directory, name));

/** Runs a command, which must succeed and print nothing on stderr. */
export function quietly(command, args, options = {}) {
  const result = spawnSync(command, args, { encoding: 'utf8', timeout: 500_000, ...options, env: { ...process.env, ...options.env } });
  assert.ifError(result.error);
  assert.equal(result.stderr, '');
  assert.equal(result.status, 0, result.stdout);
  return result.stdout;
}

export function buildTests(compiler, flags) {
  const program = path.join(scratch(), 'library_tests');
  quietly(compiler, ['-std=gnu11', '-D_GNU_SOURCE', '-pthread', ...flags, `-I${sourceDir}/include`, `-DSOURCE_DIR="${sourceDir}"`,
    '-DJITSCOPE_LIBRARY_VERSION="0.0.0"', ...sourcesIn('lib'), ...sourcesIn('tests/library'), '-o', program]);
  return program;
}
