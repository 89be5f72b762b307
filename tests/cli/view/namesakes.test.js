// Different functions with one name stay apart, and one function with several names stays one.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import test from 'node:test';

import { json, ok, refuses, scratch } from '../../support/jitscope.js';
import { Jitdump, PerfData, saveFiles, saveRecording } from '../../support/recordings.js';
import { needsAll, needsProgram, needsX86 } from '../../support/runtimes.js';

/** `loads` are [symbol, samples, the lines in its table, code in hex]. */
function jitRecording(loads) {
  const perf = new PerfData().mmap({ address: 0x100000, size: 0x100000 }).announce();
  const dump = new Jitdump();
  loads.forEach(([name, count, lines, hex], index) => {
    const address = 0x100000 + 0x100 * index;
    if (lines) dump.lines({ address, entries: lines.map((line, offset) => [offset, line, '<unknown>']) });
    dump.load({ address, name, code: hex && Buffer.from(hex, 'hex') });
    if (count) perf.sample({ ip: address, count });
  });
  return saveRecording({ perf, dump });
}

const samplesOf = (loads) => json(['report', jitRecording(loads)]).functions.map((f) => f.samples).filter(Boolean);
const paired = (diffed) => diffed.functions.filter((f) => f.base && f.new);

for (const place of [' :1:20', 'run evalmachine.<anonymous>:1:12', 'run plugin.js:1:12']) {
  test(`two bodies at '${place}' are two functions, each with its own tiers`, () => {
    const [ignition, sparkplug, turbofan] = ['~', '^', '*'].map((mark) => `JS:${mark}${place}`);
    const compiled = [[sparkplug, 1, [2, 3, 4, 5, 9]], [turbofan, 200, [2, 3, 6, 7]], [sparkplug, 2, [2, 3, 6, 7, 8]], [turbofan, 100, [2, 4, 9]]];
    assert.deepEqual(samplesOf([[ignition], [ignition], ...compiled]), [202, 101]);
    assert.deepEqual(samplesOf(compiled), [202, 101]);
  });
}

test('bodies with equal positions are told apart by their order', () => {
  const body = (samples) => [['JS:~ :1:20', 1], ['JS:^ :1:20', 10, [2, 3, 4]], ['JS:* :1:20', samples, [2, 4]]];
  assert.deepEqual(samplesOf([...body(200), ...body(100)]), [211, 111]);
});

test('one body stays one function, whatever it inlines, and so does a function of a file', () => {
  assert.deepEqual(samplesOf([['JS:~ :1:20', 1], ['JS:* :1:20', 10, [2, 3]], ['JS:* :1:20', 100, [2, 40, 41, 42]]]), [111]);
  const inFile = (mark, samples, lines) => [`JS:${mark}f /a.js:1:20`, samples, lines];
  assert.deepEqual(samplesOf([inFile('~', 1), inFile('^', 10, [2, 3]), inFile('~', 1), inFile('^', 100, [2, 3])]), [112]);
});

test('diff pairs bodies by their source, not by heat or order, and finds an edited one', () => {
  const body = (samples, lines, value) => [['JS:~ :1:20'], ['JS:* :1:20', samples, lines, `b80${value}000000c3`]];
  const base = jitRecording([...body(90, [2, 3], 1), ...body(10, [4, 5], 2)]);
  const changesTo = (loads) => paired(json(['diff', base, jitRecording(loads)])).map((f) => f.code_changed);
  assert.deepEqual(changesTo([...body(80, [4, 5], 2), ...body(20, [2, 3], 1)]), [false, false]);
  assert.deepEqual(changesTo([...body(90, [2, 6], 3), ...body(10, [4, 5], 2)]), [true, false]);
});

test('a helper of .NET is one callee in every version, and an overload is another', () => {
  const calling = (callee) => jitRecording([
    ['void [app] P::Store()[OptimizedTier1]', 50, null, 'e8fb000000c3'], [`void [System.Private.CoreLib] ${callee}[PreJIT]`, 1]]);
  const changed = (name, ...signatures) =>
    json(['diff', ...signatures.map((signature) => calling(name + signature)), '-f', 'Store']).functions[0].code_changed;
  const signatures = ['(class System.Array,native int,object)', '(object[],native int,object)'];
  assert.equal(changed('System.Runtime.CompilerServices.CastHelpers::StelemRef', ...signatures), false);
  assert.equal(changed('System.Array::SetValue', ...signatures), true);
});

const changesOf = (name, ...inputs) => json(['diff', ...inputs, '-f', name]).functions[0].code_changed;

test('rarely sampled code of a generic method may be of any instantiation', () => {
  const calling = (method, samples) => ['Int32', 'Int64'].map((type) => jitRecording([
    [`void [app] P::Make(${method})[PreJIT]`, samples, null, 'e8fb000000c3'], [`void [app] Bag\`1[System.${type}]::Add()[PreJIT]`, 1]]));
  assert.equal(changesOf('Make', ...calling('!!0', 2)), false);
  assert.equal(changesOf('Make', ...calling('!!0', 50)), true);
  assert.equal(changesOf('Make', ...calling('int32', 2)), true);
});

test('a helper of .NET is one callee under the name that it had before', () => {
  const listing = (callee) => path.join(saveFiles({
    'out.asm': `; Assembly listing for method P:Run() (Tier1)\n\nG_M000_IG01:\n       push     rax\n       call     ${callee}\n`
      + '       add      rsp, 8\n       ret\n\n; Total bytes of code 12\n',
  }), 'out.asm');
  assert.equal(changesOf('Run', listing('CORINFO_HELP_NEWARR_1_OBJ'), listing('CORINFO_HELP_NEWARR_1_PTR')), false);
  assert.equal(changesOf('Run', listing('CORINFO_HELP_NEWARR_1_OBJ'), listing('CORINFO_HELP_NEWARR_1_VC')), true);
});

const needsCompiler = needsProgram('cc');
const LOADED_AT = 0x10000000;

/** Builds a shared library. `addresses(name)` lists the functions that have the name, in link order. */
function library(sources, ...flags) {
  const cwd = saveFiles(sources);
  const files = Object.keys(sources).filter((name) => name.endsWith('.c'));
  execFileSync('cc', ['-O1', '-fno-inline', '-shared', '-fPIC', '-Wl,--build-id', '-o', 'lib.so', ...files, ...flags], { cwd });
  const symbols = execFileSync('nm', ['-n', 'lib.so'], { cwd, encoding: 'utf8' }).split('\n').map((line) => line.split(' '));
  const addresses = (wanted) => symbols.filter(([, , name]) => name === wanted).map(([address]) => parseInt(address, 16));
  return { file: path.join(cwd, 'lib.so'), addresses };
}

/** `hits` are [address in the file, samples]. */
function nativeRecording(file, ...hits) {
  const perf = new PerfData().mmap({ address: LOADED_AT, size: 0x100000, path: file });
  for (const [address, count] of hits) perf.sample({ ip: LOADED_AT + address, count });
  return saveRecording({ perf });
}

const nativeJson = (...args) => json([...args, '--symfs', '/']);
const marksOf = (input) => nativeJson('report', input).functions.map((f) => [f.name, f.position, f.samples]);
const withStatic = (entry, factor) => `static int work(int x) { return x * ${factor}; } int ${entry}(int x) { return work(x) + 1; }`;

test('static functions of one name are told apart by their source file, then by number', needsCompiler, () => {
  const other = saveFiles({ 'a.c': withStatic('c', 77) });
  const { file, addresses } = library({ 'a.c': withStatic('a', 11), 'b.c': withStatic('b', 1234) }, path.join(other, 'a.c'));
  const [a, b, c] = addresses('work');
  assert.deepEqual(marksOf(nativeRecording(file, [a, 30], [b, 20], [c, 10], [addresses('a')[0], 5])),
    [['work', 'a.c#1', 30], ['work', 'b.c', 20], ['work', 'a.c#2', 10], ['a', null, 5]]);
  const sides = [nativeRecording(file, [a, 50]), nativeRecording(file, [b, 50])];
  assert.deepEqual(paired(nativeJson('diff', ...sides)), []);
  refuses(['diff', ...sides, '-f', 'work', '--symfs', '/'], /work \(b\.c\) is another function/);
});

test('two versions of a symbol are two functions', needsCompiler, () => {
  const { file, addresses } = library({
    'a.c': `int first(int x) { return x * 11; } int second(int x) { return x * 1234; }
            __asm__(".symver first, work@V1\\n.symver second, work@@V2");`,
    versions: 'V1 { global: work; local: *; }; V2 { global: work; } V1;',
  }, '-Wl,--version-script=versions');
  execFileSync('strip', [file]);
  assert.deepEqual(marksOf(nativeRecording(file, [addresses('first')[0], 30], [addresses('second')[0], 20])),
    [['work', 'old version', 30], ['work', null, 20]]);
});

test('two clones in an unchanged library do not pair', needsCompiler, () => {
  const clone = (number) => `int f${number}(int) __asm__("f.constprop.${number}"); int f${number}(int x) { return x * 1${number}1; }`;
  const { file, addresses } = library({ 'a.c': `${clone(0)} ${clone(1)}` });
  const side = (name) => nativeRecording(file, [addresses(name)[0], 50]);
  assert.deepEqual(paired(nativeJson('diff', side('f.constprop.0'), side('f.constprop.1'))), []);
});

/** What `perf annotate --stdio` prints for a function, made from objdump's text. */
function listingOf(file, name, edit = (text) => text) {
  const rows = execFileSync('objdump', [`--disassemble=${name}`, '--no-show-raw-insn', file], { encoding: 'utf8' }).split('\n')
    .filter((line) => /^ +[0-9a-f]+:|>:$/.test(line))
    .map((line, index) => `${index ? (index === 1 ? '100.00' : '0.00').padStart(8) : ''.padStart(8)} :   ${line.replaceAll('\t', '  ')}`);
  const heading = ' Percent |\tSource code & Disassembly of lib.so for cpu-clock (50 samples, percent: local period)';
  return path.join(saveFiles({ 'listing.txt': edit([heading, '-'.repeat(80), ...rows, ''].join('\n')) }), 'listing.txt');
}

const changesIn = (...args) => nativeJson('diff', ...args).functions.find((f) => f.base && f.new).code_changed;

test('a callee is the same under any of its aliases, also in a saved profile', needsCompiler, () => {
  const withAliases = (...names) => library({
    'a.c': `int __inner(int x) { return x * 11; } int other(int x) { return x * 12; } int caller(int x) { return __inner(x) + 1; }
            ${names.map((name) => `int ${name}(int) __attribute__((alias("__inner")));`).join(' ')}`,
  }, '-Wl,-Bsymbolic');
  const recorded = ({ file, addresses }) => nativeRecording(file, [addresses('caller')[0], 50]);
  const built = withAliases('api', '__api');
  const saved = path.join(scratch(), 'saved.profile');
  ok(['import', '--symfs', '/', '-o', saved, recorded(built)]);
  const calling = (name) => listingOf(built.file, 'caller', (text) => text.replace(/<(__inner|api|__api)[^>]*>/, `<${name}>`));
  for (const name of ['api', '__api', '__inner', '__GI_api']) assert.equal(changesIn(calling(name), saved), false, name);
  assert.equal(changesIn(calling('other'), saved), true);
  assert.equal(changesIn(recorded(withAliases('api', 'newer_api')), saved), false);
});

test('a callee that a stripped library cannot name is not another callee', needsCompiler, () => {
  const { file, addresses } = library({ 'a.c': withStatic('a', 11) });
  execFileSync('strip', ['-o', `${file}.stripped`, file]);
  const [whole, stripped] = [file, `${file}.stripped`].map((each) => nativeRecording(each, [addresses('a')[0], 50]));
  assert.equal(changesIn(whole, stripped), false);
});

test('a callee that only moved in a stripped library is not another callee', needsCompiler, () => {
  const stripped = (before) => {
    const { file, addresses } = library({ 'a.c': `${before} ${withStatic('a', 11)}` }, '-fno-toplevel-reorder');
    execFileSync('strip', [file]);
    return nativeRecording(file, [addresses('a')[0], 50]);
  };
  assert.equal(changesIn(stripped(''), stripped('int added(int x) { return x * 1234; }')), false);
});

test('a branch over a lock prefix is the same in a listing and in bytes', needsAll(needsCompiler, needsX86), () => {
  const { file, addresses } = library({
    'a.c': 'void bump(int *p, int alone) { __asm__("test %1, %1; je 1f; lock; 1: incl %0" : "+m"(*p) : "r"(alone)); }',
  });
  assert.equal(changesIn(listingOf(file, 'bump'), nativeRecording(file, [addresses('bump')[0], 50])), false);
});
