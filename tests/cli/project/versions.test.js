// Configuring stops at a library that is too old, and says which.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { scratch, sourceDir } from '../../support/jitscope.js';

test('Zydis 3 is refused by name, and the other libraries pass', () => {
  const project = scratch();
  fs.mkdirSync(path.join(project, 'Zydis'));
  fs.writeFileSync(path.join(project, 'Zydis/Zydis.h'), '#define ZYDIS_VERSION 0x0003000200010000\n#define ZYDIS_VERSION_MAJOR(version) ((version) >> 48)\n');
  fs.writeFileSync(path.join(project, 'CMakeLists.txt'), `cmake_minimum_required(VERSION 3.22)\nproject(old C)\ninclude("${sourceDir}/cmake/Versions.cmake")\n`);
  const { status, stderr } = spawnSync('cmake', ['-S', project, '-B', `${project}/build`, `-DCMAKE_C_FLAGS=-I${project}`], { encoding: 'utf8' });
  assert.equal(status, 1);
  assert.deepEqual(stderr.match(/jitscope needs \S+ \S+ or later/g), ['jitscope needs Zydis 4.0 or later']);
});
