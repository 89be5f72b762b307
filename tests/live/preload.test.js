// Programs that cannot load the preloaded library must run as they do without jitscope.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { buildDir, scratch, workload } from '../support/jitscope.js';
import { needsNamespaces, NEW_NAMESPACES, Session } from '../support/recorder.js';
import { needs, needsAll, needsProgram, needsX86 } from '../support/runtimes.js';

const SHOWS_PRELOAD = `
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) { char *list = getenv("LD_PRELOAD"); printf("%d %s\\n", argc, list ? list : "unset"); return 7; }`;
const EXITS_32 = 'void _start(void) { __asm__("int $0x80" : : "a"(1), "b"(7)); }';

function compile([compiler, ...flags], source, output = path.join(scratch(), 'program')) {
  execFileSync(compiler, [...flags, '-x', 'c', '-o', output, '-'], { input: source });
  return output;
}

let starterPath;
const starter = () => (starterPath ??= compile(['cc'], fs.readFileSync(workload('c/starter.c'))));
const loaderOf = (program) => /\/\S*\/ld-linux\S*/.exec(execFileSync('ldd', [program], { encoding: 'utf8' }))[0];

/** Checks that the command's output and status are those of a plain run, and returns that output. */
function assertUndisturbed([command, ...args], env = {}) {
  const plain = spawnSync(command, args, { encoding: 'utf8', env: { ...process.env, ...env } });
  const { stdout, stderr } = new Session().record(['--', command, ...args], { status: plain.status, env });
  assert.deepEqual([stdout, stderr.replace(/^jitscope: .*\n/gm, '')], [plain.stdout, plain.stderr]);
  return stdout;
}

const assertAllStarted = (output) => assert.equal(output.match(/: 7$/gm).length, 11, output);

// A copy of our own loader stands in for that of an older glibc.
function withOtherLoader() {
  const copy = path.join(scratch(), 'ld.so');
  fs.copyFileSync(loaderOf('/bin/sh'), copy);
  return compile(['cc', `-Wl,--dynamic-linker=${copy}`], SHOWS_PRELOAD);
}

function muslScript() {
  const script = path.join(scratch(), 'script');
  fs.writeFileSync(script, `#! ${compile(['musl-gcc'], SHOWS_PRELOAD)} option\n`, { mode: 0o755 });
  return script;
}

const has32 = needsAll(needsX86, needs(fs.existsSync('/lib/ld-linux.so.2'), 'a 32-bit loader'));
for (const [kind, available, build] of [
  ['a musl program', needsProgram('musl-gcc'), () => compile(['musl-gcc'], SHOWS_PRELOAD)],
  ['a script for a musl interpreter', needsProgram('musl-gcc'), muslScript],
  ['a 32-bit program', has32, () => compile(['cc', '-m32', '-nostdlib', '-pie'], EXITS_32)],
  ['a static program', {}, () => compile(['cc', '-static'], SHOWS_PRELOAD)],
  ['a program with another loader', {}, withOtherLoader],
]) {
  test(`${kind} runs undisturbed, however it is started`, available, () => {
    const program = build();
    assertUndisturbed([program]);
    assertAllStarted(assertUndisturbed(['env', starter(), path.dirname(program), path.basename(program)]));
  });
}

test("the user's own preloaded libraries stay", () => {
  const env = { LD_PRELOAD: 'libm.so.6 libdl.so.2', ASAN_OPTIONS: 'verify_asan_link_order=0' };
  assert.equal(assertUndisturbed(['env', withOtherLoader()], env), '1 libm.so.6 libdl.so.2\n');
});

test('an ordinary program gets the library, however it is started', () => {
  const program = compile(['cc'], SHOWS_PRELOAD);
  const { stdout } = new Session().record(['--', starter(), path.dirname(program), 'program']);
  assert.equal(stdout.match(/libjitscope-preload\.so$/gm).length, 13, stdout);
});

test('a musl program survives the library when a bare system call passes it on', needsProgram('musl-gcc'), () => {
  const env = { LD_PRELOAD: path.join(buildDir, 'libjitscope-preload.so') };
  const { status, stderr } = spawnSync(compile(['musl-gcc'], SHOWS_PRELOAD), { env, encoding: 'utf8' });
  assert.deepEqual([status, stderr], [7, '']);
});

// Go's linker makes this section. Building a real Go program would take several seconds.
const EXECS_LIKE_GO = `
#include <sys/syscall.h>
#include <unistd.h>
__attribute__((section(".go.buildinfo"), used)) static char info[] = "Go buildinf:";
int main(int argc, char **argv, char **envp) { return syscall(SYS_execve, argv[1], argv + 1, envp); }`;

test('a stand-in for a dynamically linked Go program does not pass the library on', () => {
  const command = [compile(['cc', '-s'], EXECS_LIKE_GO), withOtherLoader()];
  assert.equal(assertUndisturbed(command), '1 unset\n');
  assert.equal(assertUndisturbed(['env', ...command]), '1 unset\n');
});

test('the library needs no function that newer versions of glibc rename', needsProgram('nm'), () => {
  const needed = execFileSync('nm', ['-Du', path.join(buildDir, 'libjitscope-preload.so')], { encoding: 'utf8' });
  assert.doesNotMatch(needed, /strtou?ll?|scanf|__isoc/);
});

test('a setuid program runs undisturbed', () => {
  const program = compile(['cc'], 'int main(void) { return 7; }');
  fs.chmodSync(path.dirname(program), 0o755);
  fs.chmodSync(program, 0o4755);
  assert.doesNotMatch(new Session({ ordinary: true }).record(['--', 'env', program], { status: 7 }).stderr, /ld\.so/);
});

test('a child in a chroot runs undisturbed', needsNamespaces, () => {
  const root = scratch();
  const libraries = execFileSync('ldd', ['/bin/sh'], { encoding: 'utf8' }).match(/\/\S+/g);
  execFileSync('cp', ['--parents', '-L', '/bin/sh', ...libraries, root]);
  compile(['cc'], SHOWS_PRELOAD, path.join(root, 'bin/program'));
  assertAllStarted(assertUndisturbed(['env', ...NEW_NAMESPACES, starter(), '/bin', 'program', root]));
});

test('a child that a mount hides the library from runs undisturbed', needsNamespaces, () => {
  const script = 'mount -t tmpfs none "$0" && "$1"';
  assert.equal(assertUndisturbed(['env', ...NEW_NAMESPACES, 'sh', '-c', script, buildDir, compile(['cc'], SHOWS_PRELOAD)]), '1 unset\n');
});
