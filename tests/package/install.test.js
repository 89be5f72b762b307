// Builds a fresh copy of the source, installs and packages it, deletes the copy, and uses what is left.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import test from 'node:test';

import { scratch, sourceDir, workload } from '../support/jitscope.js';
import { FOREGROUND_JIT, javaClasses } from '../support/runtimes.js';

const NOBODY = 65534;
const root = scratch();
fs.chmodSync(root, 0o755);
const [copy, prefix, unpacked] = ['source', 'installed here', 'unpacked'].map((name) => path.join(root, name));
const output = (program, args, options) => execFileSync(program, args, { encoding: 'utf8', stdio: 'pipe', ...options });

for (const file of output('git', ['ls-files', '-z'], { cwd: sourceDir }).split('\0').filter(Boolean))
  fs.cpSync(path.join(sourceDir, file), path.join(copy, file));
output('cmake', ['-S', '.', '-B', 'build'], { cwd: copy });
output('cmake', ['--build', 'build', '--parallel', String(os.cpus().length)], { cwd: copy });
output('cmake', ['--install', 'build', '--prefix', prefix], { cwd: copy });
output('cpack', ['-B', root], { cwd: path.join(copy, 'build') });
fs.rmSync(copy, { recursive: true });
const deb = path.join(root, fs.readdirSync(root).find((name) => name.endsWith('.deb')));
output('dpkg-deb', ['-x', deb, unpacked]);

/** Returns a function that runs the jitscope under that prefix as an ordinary user, in a directory of theirs. */
function userOf(installed) {
  const cwd = scratch();
  fs.cpSync(javaClasses('java'), cwd, { recursive: true });
  fs.cpSync(workload('js/recompile.js'), path.join(cwd, 'recompile.js'));
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) fs.chownSync(cwd, NOBODY, NOBODY);
  return (...args) => output(path.join(installed, 'bin/jitscope'), args, { cwd, ...user, timeout: 180_000, env: { PATH: process.env.PATH, HOME: cwd } });
}

for (const [way, installed] of [['cmake --install', prefix], ['the package', path.join(unpacked, 'usr')]]) {
  test(`${way} carries every part`, () => {
    const files = output('find', [installed, '-type', 'f', '-printf', '%P\n']);
    for (const part of [/^include\/jitscope\.h$/m, /libjitscope\.a$/m, /libjitscope\.so\./m, /pkgconfig\/.*jitscope\.pc$/m, /cmake\/jitscope\//m,
      /man1\/jitscope\.1/m, /bash-completion\/completions\/jitscope$/m, /zsh\/.*\/_jitscope$/m, /fish\/.*\/jitscope\.fish$/m])
      assert.match(files, part);
  });

  test(`from ${way}, an ordinary user records and annotates Node and Java`, () => {
    const jitscope = userOf(installed);
    for (const [command, name, tier] of [[['node', FOREGROUND_JIT, 'recompile.js', '0.2'], 'hot', /^TurboFan/], [['java', '-Xbatch', 'Tiers'], 'Tiers.osr', /^C2/]]) {
      jitscope('record', '--', ...command);
      const annotation = JSON.parse(jitscope('annotate', '-f', name, '--format', 'json'));
      assert.match(annotation.compilation.tier, tier);
      assert.ok(annotation.loops.some((loop) => loop.percent > 50));
    }
  });
}

test('the package depends on every library that the program loads, and can be installed', () => {
  const depends = output('dpkg-deb', ['-f', deb, 'Depends']);
  const needed = [...output('readelf', ['-d', path.join(unpacked, 'usr/bin/jitscope')]).matchAll(/NEEDED.*\[(.*)\]/g)];
  assert.ok(needed.length > 5);
  for (const [, library] of needed) {
    const owners = output('dpkg-query', ['-S', `*/${library}`]).trim().split('\n').map((line) => line.split(':')[0]);
    assert.ok(owners.some((owner) => depends.split(/[ ,|]+/).includes(owner)), `${library} is not covered by: ${depends}`);
  }
  assert.match(output('apt-get', ['install', '--simulate', deb]), /^Inst jitscope /m);
});
