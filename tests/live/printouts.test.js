// Each runtime's own listing against the decoder: a diff with a recording of the same run has no change.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { changes, ok, record, scratch } from '../support/jitscope.js';
import { dotnetCommand, dotnetEnvironment, needs, needsAll, needsDotnet, needsProgram, needsX86, toolsDir } from '../support/runtimes.js';

const folder = scratch();
const DOTNET_ARGUMENTS = ['array2', '10000'];

function saved(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
  return path.join(folder, name);
}

/** Asserts that the two inputs show the same code for the function, and that all of its rows were read. */
function assertSameCode(listing, other, name, ...options) {
  const { stdout, stderr } = ok(['diff', listing, other, '-f', name, '--all', '--format', 'json', ...options]);
  assert.doesNotMatch(stderr, /could not be read|stops before/);
  const [diffed] = JSON.parse(stdout).functions;
  assert.ok(diffed.rows.length > 10, stdout);
  assert.deepEqual(changes(diffed).filter((row) => !row.layout).map((row) => `${row.base?.text} / ${row.new?.text}`), []);
}

/** Records a command that prints its listing. Returns the paths of the listing and the profile. */
function recordPrinting(name, command, env = {}) {
  const profile = path.join(folder, `${name}.profile`);
  return [saved(name, ok(['record', '-o', profile, '--', ...command], { env }).stdout), profile];
}

for (const major of [8, 10]) {
  test(`.NET ${major}'s JitDisasm, plain, with bytes and diffable`, needsDotnet(major), () => {
    const command = [...dotnetCommand('cs', major), ...DOTNET_ARGUMENTS];
    const listed = (name, env) => ({ ...dotnetEnvironment, DOTNET_TieredCompilation: '0', DOTNET_JitDisasm: 'Array2', DOTNET_JitStdOutFile: path.join(folder, `${name}${major}`), ...env });
    const profile = record(command, listed('plain'));
    for (const switched of ['WithCodeBytes', 'Diffable']) {
      execFileSync(command[0], command.slice(1), { env: { ...process.env, ...listed(switched, { [`DOTNET_JitDisasm${switched}`]: '1' }) } });
    }
    for (const name of ['plain', 'WithCodeBytes', 'Diffable']) assertSameCode(path.join(folder, `${name}${major}`), profile, 'Array2');
  });
}

/** Asserts that the JVM's listing of a method is its recording's code. Returns the listing's text. */
function assertSameJavaCode(java, options = [], env = {}) {
  const source = saved('Mixer.java', `public class Mixer {
    static int mix(int[] a, Object o) { int s = o instanceof String ? 1 : 2; for (int x : a) s = s * 31 + x; return s; }
    public static void main(String[] args) {
      int[] a = new int[2000];
      int s = 0;
      for (int i = 0; i < 100000; i++) s += mix(a, "text");
      System.out.println(s);
    }
  }`);
  execFileSync('javac', ['--release', '11', source]);
  const flags = ['-Xbatch', '-XX:-TieredCompilation', '-XX:-UseOnStackReplacement', '-XX:CompileCommand=print,Mixer::mix'];
  const [listing, profile] = recordPrinting('java', [java, ...flags, ...options, '-cp', folder, 'Mixer'], env);
  assertSameCode(listing, profile, 'Mixer.mix', '--tier', 'C2');
  return fs.readFileSync(listing, 'utf8');
}

test("HotSpot's [MachCode]", needsAll(needsProgram('java'), needsX86), () => {
  assertSameJavaCode('java');
});

// Debian's hsdis has only the entry point that JDK 11 still accepts and JDK 17 does not.
const HSDIS = '/usr/lib/x86_64-linux-gnu/libhsdis.so.0';
const JAVA_11 = path.join(toolsDir, 'jdk11/lib/jvm/bin/java');

test("HotSpot's text from hsdis", needsAll(needsX86, needs(fs.existsSync(HSDIS), 'hsdis'), needs(fs.existsSync(JAVA_11), 'JDK 11')), () => {
  fs.symlinkSync(HSDIS, path.join(folder, 'hsdis-amd64.so'));
  // This hsdis is old, so keep out the vector instructions and long nops that depend on the processor.
  const options = ['-XX:UseAVX=0', '-XX:OptoLoopAlignment=4'];
  assert.match(assertSameJavaCode(JAVA_11, options, { LD_LIBRARY_PATH: folder }), /^ +0x\w+: push +%rbp/m);
});

test("V8's --print-opt-code", needsX86, () => {
  const script = saved('weigh.cjs', `function weigh(a) { let s = 0; for (let i = 0; i < a.length; i++) s = (s * 31 + a[i].x) | 0; return s; }
    const a = Array.from({ length: 2000 }, (_, x) => ({ x }));
    %PrepareFunctionForOptimization(weigh);
    weigh(a.slice(0, 9));
    weigh(a.slice(0, 9));
    %OptimizeFunctionOnNextCall(weigh);
    for (let i = 0; i < 100000; i++) weigh(a);`);
  const flags = ['--allow-natives-syntax', '--print-opt-code', '--print-opt-code-filter=weigh', '--no-turbo-inlining'];
  assertSameCode(...recordPrinting('node', [process.execPath, ...flags, script]), 'weigh', '--tier', 'TurboFan');
});

let native;

/** Builds and records a program, once. GCC moves the call to abort into a cold part. */
function recordNative() {
  if (native) return native;
  const source = saved('fold.c', `__attribute__((noipa)) unsigned fold(const unsigned *a, int n) {
      unsigned s = 7;
      if (n < 0) __builtin_abort();
      for (int i = 0; i < n; i++) { s = s * 31 + a[i]; if (s & 1) s /= a[i] | 3; }
      return s;
    }
    static unsigned a[2000];
    int main(void) { for (int i = 0; i < 30000; i++) a[i % 2000] = fold(a, 2000); return 0; }`);
  const binary = path.join(folder, 'fold');
  execFileSync('cc', ['-O2', '-g', '-o', binary, source]);
  native = { binary, profile: record([binary]) };
  return native;
}

test('objdump and llvm-objdump, in each syntax', needsAll(needsProgram('cc'), needsProgram('objdump'), needsProgram('llvm-objdump'), needsX86), () => {
  const { binary, profile } = recordNative();
  const printers = [['objdump', '-d'], ['objdump', '-dS', '-Mintel', '--visualize-jumps'], ['llvm-objdump', '-d'], ['llvm-objdump', '-d', '--x86-asm-syntax=intel', '--no-show-raw-insn']];
  for (const [printer, ...flags] of printers) assertSameCode(saved('objdump', execFileSync(printer, [...flags, binary])), profile, 'fold');
});

test("gdb's disassemble, in each syntax and order", needsAll(needsProgram('cc'), needsProgram('gdb'), needsX86), () => {
  const { binary, profile } = recordNative();
  for (const [flavor, modifiers] of [['att', ''], ['intel', '/r'], ['att', '/rs'], ['intel', '/m']]) {
    const commands = ['-iex', 'set debuginfod enabled off', '-ex', `set disassembly-flavor ${flavor}`, '-ex', `disassemble ${modifiers} fold`];
    assertSameCode(saved('gdb', execFileSync('gdb', ['-nx', '-batch', ...commands, binary])), profile, 'fold');
  }
});
