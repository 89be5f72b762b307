import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { changes, corpus, json, needsCorpus, ok, refuses, run } from '../../support/jitscope.js';
import { alternate, arm64, longerArm64, stdio, x86 } from '../../support/listings.js';
import { Jitdump, PerfData, saveFiles, saveRecording } from '../../support/recordings.js';

const only = (...args) => {
  const { functions } = json(['diff', ...args]);
  assert.equal(functions.length, 1);
  return functions[0];
};
const listing = (text) => path.join(saveFiles({ 'listing.txt': text }), 'listing.txt');

/** `functions` are [symbol, samples, code in hex]; without code, it is only in a perf map. */
function recording(functions, options) {
  const perf = new PerfData(options).mmap({ address: 0x100000, size: 0x10000000 }).announce();
  const dump = new Jitdump();
  let map = '';
  functions.forEach(([name, count, hex], index) => {
    const address = 0x100000 + 0x100 * index;
    if (hex) dump.load({ address, name, code: Buffer.from(hex, 'hex') });
    else map += `${address.toString(16)} 10 ${name}\n`;
    perf.sample({ ip: address, count });
  });
  return saveRecording({ perf, dump, map: map || undefined });
}

const hex = (number, size) => Buffer.from(new BigUint64Array([BigInt(number)]).buffer).toString('hex', 0, size);

/** mov eax, N; ret */
const returns = (number) => `b80${number}000000c3`;

for (const inputs of [['base', 'new'], ['web-paste']]) {
  test(`the arm64 reference, from ${inputs.join(' and ')}`, needsCorpus, () => {
    const diffed = only(...inputs.map((name) => corpus(`listings/array2-arm64-${name}.txt`)));
    const { base, new: changed } = diffed.loops[0];
    assert.deepEqual([base.instructions, base.guards, base.percent], [29, 5, 98.18]);
    assert.deepEqual([changed.instructions, changed.guards, changed.percent], [31, 6, 98.42]);
    assert.equal(diffed.rows.filter((row) => row.base).length, 73);
    assert.equal(diffed.rows.filter((row) => row.new).length, 72);
    assert.equal(changes(diffed).length, 12);
    assert.ok(changes(diffed).every((row) => !/movk/.test(row.base.text)));
    assert.match(diffed.findings.join('\n'), /a guard and a load moved into the inner loop/);
    assert.match(diffed.findings.at(-1), /^2 calls have no name/);
  });
}

test('four layouts of one listing and its recording are all the same code', needsCorpus, () => {
  const inputs = (side) => [
    ...['stdio.att', 'stdio.intel.n', 'stdio2.att', 'stdio2.intel.n'].map((layout) => corpus(`listings/dotnet10-array2-${side}.${layout}.txt`)),
    corpus(`recordings/dotnet10-array2-${side}/perf.data`),
  ];
  const [base, variant] = [inputs('base'), inputs('diff')];
  base.forEach((input, index) => {
    for (const other of base.slice(index + 1))
      assert.deepEqual(only(input, other, '-f', 'Array2').rows.filter((row) => row.kind !== 'same'), []);
    const diffed = only(input, variant[(index + 1) % variant.length], '-f', 'Array2');
    assert.deepEqual([diffed.loops[0].base.instructions, diffed.loops[0].new.instructions], [27, 28]);
    assert.match(diffed.findings.join('\n'), /mov became imul/);
    assert.equal(changes(diffed).length, 6);
  });
});

test('two listings, or one paste of both', () => {
  const [base, longer] = [stdio(arm64), stdio(longerArm64)];
  for (const inputs of [[listing(base), listing(longer)], [listing(alternate(base, longer))]]) {
    const diffed = only(...inputs);
    assert.deepEqual(changes(diffed).map((row) => [row.kind, row.base, row.new.offset]), [['added', null, 8], ['added', null, 12], ['added', null, 16]]);
    assert.deepEqual([diffed.code_changed, diffed.verdict], [true, 'unknown']);
    assert.match(diffed.findings[0], /loop at 4, .*: 4 -> 7 instructions$/);
  }
});

test('text is side by side where that fits, and never too wide', () => {
  const inputs = [listing(stdio(arm64)), listing(stdio(longerArm64))];
  const lines = (width) => ok(['diff', ...inputs, '--width', String(width)]).stdout.split('\n');
  for (const width of [40, 60, 80, 160]) assert.deepEqual(lines(width).filter((line) => line.length > width), []);
  assert.ok(lines(160).some((line) => /ldr .* ldr /.test(line)));
  assert.ok(lines(60).some((line) => /^\+ .* mul /.test(line)));
  assert.match(ok(['diff', ...inputs, '-U', '0']).stdout, /\.\.\. 5 unchanged, 24\.0% -> 26\.0%/);
});

test('a narrow terminal wraps an instruction rather than cut off what differs', () => {
  const side = (shift) => listing(stdio({ symbol: 'f', rows: [[0, 1, `ldr x11, [x11, x10, lsl #${shift}]`], [4, 1, 'ret']] }));
  assert.match(ok(['diff', side(3), side(0), '--width', '40']).stdout, /^- +x10, lsl #3\]$/m);
});

test('what HotSpot patches as it runs is no change', () => {
  const isChanged = (...sides) => only(...sides.map((code) => recording([['int P.run(int) [C2]', 20, code]]))).code_changed;
  // A jump over the stack probe retires the method.
  const body = '55' + '5d' + 'c3';
  assert.equal(isChanged(`89842400c0feff${body}`, `e9fbff0700feff${body}`), false);
  // The stub of a static call is linked, after a switch whose table is unknown.
  const cases = 'e819000000' + '83fe01' + '7707' + 'ff24f500100000' + 'c3' + returns(1) + returns(2);
  assert.equal(isChanged(`${cases}48bb${hex(0, 8)}e9fbffffff`, `${cases}48bb${hex(0x7ffb6f8a4028, 8)}e9fbff0700`), false);
  // A safepoint poll reads eax, which does not make the object in rax a number.
  const polling = (object) => `48b8${hex(object, 8)}` + '8502' + 'c3';
  assert.equal(isChanged(polling(0x687481998), polling(0x6874ae290)), false);
});

test('a switch is the same, although a sample hides that a call in it does not return', () => {
  const side = (samples) => {
    const cases = Array.from({ length: 40 }, (_, i) =>
      [[0x11 + 10 * i, i ? 1 : samples, 'mov %r12,%rdi'], [0x14 + 10 * i, 0, 'pop %r12'], [0x16 + 10 * i, 0, 'jmp ', `visit${i}`]]);
    const head = [[0, 1, 'cmp $0x27,%eax'], [3, 1, 'ja ', 0xc], [5, 1, 'jmp *0x4000(,%rax,8)'], [0xc, 0, 'call ', 'abort']];
    return listing(stdio({ symbol: x86.symbol, rows: [...head, ...cases.flat()] }));
  };
  assert.equal(only(side(0), side(1)).code_changed, false);
});

test('findings group edits, and a call that only throws is no new call', () => {
  const side = (rows) => listing(stdio({ symbol: x86.symbol, rows }));
  const load = [[0x10, 9, 'mov 0x10(%rdi,%rsi,4),%eax'], [0x14, 1, 'ret']];
  const check = [[0, 1, 'mov %esi,%esi'], [2, 1, 'mov 0x8(%rdi),%ecx'], [5, 1, 'cmp %ecx,%esi'], [7, 1, 'jae ', 0x15]];
  const guarded = side([...check, ...load, [0x15, 0, 'call ', 'CORINFO_HELP_RNGCHKFAIL'], [0x1a, 0, 'int3']]);
  const plain = side(load.map(([offset, ...rest]) => [offset - 0x10, ...rest]));
  assert.deepEqual(only(plain, guarded).findings, [
    'the code: 2 -> 8 instructions, 0 -> 1 guards, 1 -> 2 loads',
    'the code: a bounds check was added',
    'the code: added: 2 mov, cmp, jae, call',
  ]);
});

test("a V8 builtin is one callee under its ELF name and its dump's", () => {
  const side = (callee) => listing(stdio({ symbol: 'JS:*hot a.js:1:1', rows: [[0, 1, 'call ', callee], [5, 1, 'ret']] }));
  assert.deepEqual(changes(only(side('Builtin:LoadIC'), side('Builtins_LoadIC'))), []);
  assert.equal(changes(only(side('Builtin:LoadIC'), side('Builtins_StoreIC'))).length, 1);
});

test('the table tells overloads apart', () => {
  const input = recording(['int32', 'int64'].map((type) => [`void [app] A::G(${type})[OptimizedTier1]`, 10, returns(1)]));
  const { stdout } = ok(['diff', input, input]);
  for (const type of ['int32', 'int64']) assert.ok(stdout.includes(`A::G(${type})`), stdout);
});

test('another overload is another callee, also in a saved listing', () => {
  const side = (type) => listing(stdio({ symbol: x86.symbol, rows: [[0, 1, 'call ', `void [app] A::G(${type})[OptimizedTier1]`], [5, 1, 'ret']] }));
  const saved = `${side('int64')}.profile`;
  ok(['import', '-o', saved, side('int64')]);
  assert.deepEqual(changes(only(side('int32'), saved)).map((row) => row.differences), [['callee']]);
  assert.deepEqual(changes(only(side('int64'), saved)), []);
});

test("HotSpot's compressed references are known by the objects that other functions name", () => {
  const side = (stored) => recording([
    ['void A.store() [C2]', 50, `c74014${hex(stored, 4)}c3`], // mov dword [rax+0x14], stored; ret
    ['void A.load() [C2]', 10, `48b8${hex(0x697801238, 8)}c3`], // movabs rax, an object; ret
  ]);
  assert.equal(only(side(0xd2f0ab76), side(0xd3009bb9), '-f', 'store').code_changed, false);
  assert.equal(only(side(0x9e3779b1), side(0x9e3779b9), '-f', 'store').code_changed, true);
});

test('a round number is an address only where the other side has one', () => {
  const loads = (number) => `48b8${hex(number, 8)}c3`; // movabs rax; ret
  const differ = (name, ...numbers) => only(...numbers.map((number) => recording([[name, 5, loads(number)]]))).code_changed;
  assert.equal(differ('f', 140_336_945_000_000n, 0x7f16bcc16e40n), false);
  assert.equal(differ('f', 140_336_945_000_000n, 140_336_946_000_000n), true);
  assert.equal(differ('void A.f() [C1]', 0x7ff800000n, 0x7ffc04378n), false);
  assert.equal(differ('void A.f() [C1]', 0x7ff800000n, 0x7ffc00000n), true);
});

test('without names, the diff says how many operands it could not compare', () => {
  const [base, other] = [0x7f16bcc16e40n, 0x7f99abc12348n].map((address) => recording([['f', 5, `48b8${hex(address, 8)}c3`]]));
  const diffed = only(base, other);
  assert.deepEqual([diffed.code_changed, diffed.uncompared_operands], [false, 1]);
  assert.equal(diffed.findings[0], '1 operand could not be compared; all else is the same');
  assert.match(ok(['diff', base, other]).stdout, /f +same, 1 unknown$/m);
});

test("C1's code is the same before and after it links a class", () => {
  // The site, ret, and a stub: a copy of the site, a record of its place, the call and a jump back.
  const side = (site, klass) => recording([
    ['void A.f() [C1]', 5, `${site}c348ba${hex(klass, 8)}b80000050ae8e1000000e9dcffffff`],
    ['load_klass_patching Runtime1 stub', 1, 'c3'],
  ]);
  const linked = side(`48ba${hex(0x800c01000, 8)}`, 0x800c01000);
  assert.deepEqual(changes(only(side('e9150000000000000000', 0), linked, '-f', 'A.f')), []);
});

test('every format gives the sizes', () => {
  const inputs = [returns(1), `ffc7${returns(1)}`].map((code) => recording([['f', 5, code]]));
  assert.deepEqual(only(...inputs).size, { base: 6, new: 8 });
  for (const format of ['text', 'markdown'])
    assert.match(ok(['diff', ...inputs, '--format', format]).stdout, /6 -(>|&gt;) 8[^]*6 bytes[^]*8 bytes/);
  assert.deepEqual(only(listing(stdio(x86)), listing(stdio(x86))).size, { base: null, new: null });
});

test('a generic method pairs by its type arguments, or with its only namesake that has none', () => {
  const side = (...names) => recording(names.map((name, i) => [`void [app] A::${name}(!!0)[OptimizedTier1]`, 20 - i, returns(1)]));
  const { functions } = json(['diff', side('F[int]', 'F[long]', 'G[int]', 'H[int]'), side('F[long]', 'F[int]', 'G', 'H[long]')]);
  assert.deepEqual(functions.map(({ base, new: other }) => `${base?.name} ${other?.name}`).sort(),
    ['A::F[int] A::F[int]', 'A::F[long] A::F[long]', 'A::G[int] A::G', 'A::H[int] undefined', 'undefined A::H[long]']);
});

test('only the operand that differs is highlighted', () => {
  const [base, changed] = [1, 2].map((number) => recording([['f', 5, returns(number)]]));
  const { stdout } = ok(['diff', base, changed, '-f', 'f', '--color', 'always'], { env: { NO_COLOR: '' } });
  assert.ok(stdout.includes('mov    eax, \x1b[0;31m0x1\x1b[0m') && stdout.includes('mov    eax, \x1b[0;32m0x2\x1b[0m'), stdout);
});

test('functions pair across paths, shifted lines and counters', () => {
  const side = (directory, shift, counter, last) => recording([
    [`JS:*named ${directory}/app.js:${2 + shift}:9`, 50, returns(1)],
    [`JS:* ${directory}/app.js:${10 + shift}:5`, 30 + 10 * shift, returns(2)],
    [`JS:* ${directory}/app.js:${12 + shift}:5`, 40, returns(3)],
    [`int App$$Lambda$${counter}/0x00007f00${counter}001000.run(int)`, 20, returns(4)],
    [`void [app] App+<>c::<Main>b__${counter}_0()[OptimizedTier1]`, 10, returns(5)],
    ['mapped', 5],
    last,
  ]);
  const { functions } = json(['diff', side('/a', 0, 14, ['gone', 2, returns(6)]), side('/b', 2, 27, ['fresh', 1, returns(6)])]);
  assert.deepEqual(functions.map((diffed) => diffed.code_changed), [false, false, false, false, false, null, null, null]);
  assert.deepEqual(functions.slice(5).map((diffed) => [diffed.name, diffed.base?.samples, diffed.new?.samples]),
    [['mapped', 5, 5], ['gone', 2, undefined], ['fresh', undefined, 1]]);
});

test('picks functions and compilations, also within one profile', () => {
  const input = recording([['JS:^f /a.js:1:1', 5, returns(1)], ['JS:*f /a.js:1:1', 500, returns(2)], ['JS:*g /a.js:2:1', 5, returns(2)]]);
  assert.match(only(input, '-f', 'f', '--base-compilation', '1').findings[0], /Sparkplug -> TurboFan/);
  assert.equal(only(input, input, '-f', 'f', '--new-function', 'g').code_changed, false);
  refuses(['diff', input, input, '-f', 'f', '--new-compilation', '3'], /has 2 compilations/);
  refuses(['diff', input, input, '-f', 'nothing'], /no function matches/);
  refuses(['diff', input, '/nowhere/new.profile'], /new\.profile/);
  refuses(['diff', input], /perf\.data/);
});

test('--fail-on', () => {
  const [base, changed] = [1, 2].map((number) => recording([['f', 5, returns(number)]]));
  assert.equal(run(['diff', base, changed, '--fail-on', 'changed']).status, 1);
  ok(['diff', base, base, '--fail-on', 'changed']);
  refuses(['diff', base, changed, '--fail-on', 'slower'], /could never trip.*jitscope compare/);
});

test('warns of different events, and does not compare across architectures', () => {
  const functions = [['f', 5, returns(1)]];
  const cycles = recording(functions, { events: [{ type: 0, config: 0 }] });
  assert.match(ok(['diff', recording(functions), cycles]).stderr, /different settings: the event is cpu-clock.* cycles/);
  const diffed = only(listing(stdio(x86)), listing(stdio(arm64)));
  assert.deepEqual([diffed.code_changed, diffed.not_compared], [null, 'base is x86-64 and new is arm64']);
});

test('Markdown fits a comment, and names stay text', () => {
  const long = (text) => stdio({ symbol: 'a|b</details>', rows: Array.from({ length: 2000 }, (_, i) => [4 * i, 1, `${text} w1, w1, #${i}`]) });
  const { stdout } = ok(['diff', listing(long('add')), listing(long('sub')), '--format', 'markdown']);
  assert.ok(stdout.length > 30000 && stdout.length < 65536);
  assert.equal(stdout.match(/<\/details>/g).length, 1);
  assert.match(stdout, /```diff\n[^]*\n- .*add[^]*\n```\n\nCut to fit/);
});
