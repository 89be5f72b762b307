// The listings of runtimes and disassemblers, and rows that readers have marked or clipped.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { changes, json, ok, refuses, scratch } from '../../support/jitscope.js';
import * as printouts from '../../support/printouts.js';

const { jitDisasm, objdump, everyDialect } = printouts;
const folder = scratch();
let files = 0;

function saved(text) {
  const file = path.join(folder, `${files++}.txt`);
  fs.writeFileSync(file, text);
  return file;
}

function annotate(input, ...args) {
  const { stdout, stderr } = ok(['annotate', '-', '--format', 'json', ...args], { input });
  return { ...JSON.parse(stdout), stderr };
}

const column = (annotation, key) => annotation.instructions.map((row) => row[key] ?? null);
const jumps = (annotation) => annotation.instructions.flatMap((row, i) => (Number.isInteger(row.jump_instruction) ? [[i, row.jump_instruction]] : []));
const essence = (annotation) => ({
  name: annotation.function,
  tier: annotation.compilation.tier,
  rows: annotation.instructions.length,
  jumps: jumps(annotation),
  targets: column(annotation, 'target').filter(Boolean),
  references: annotation.instructions.flatMap((row) => row.references.map(({ kind, name }) => `${kind} ${name}`)),
  stderr: annotation.stderr,
});
const changedRows = (base, next) => changes(json(['diff', saved(base), saved(next), '--all']).functions[0]).filter((row) => !row.layout);

const sum = { name: 'Shop.Till::Sum', tier: 'Optimized', rows: 11, jumps: [[2, 9], [7, 1]], targets: ['Shop.Cart`1[System.Int32]::Add', 'CORINFO_HELP_RNGCHKFAIL'] };
const count = { name: 'shop.Till.count', tier: 'C2', rows: 8, jumps: [[2, 6], [4, 1]], targets: ['UncommonTrapBlob'], references: ['class shop.Cart'] };
const fold = { name: 'fold', tier: 'native', rows: 5, jumps: [[3, 1]] };
const expected = {
  jitDisasm: sum,
  jitDisasmBytes: sum,
  jitDisasmArm64: { name: 'Shop.Till::Scale', tier: 'OptimizedTier1', rows: 14, jumps: [[11, 2]], targets: ['Shop.Till::Next'] },
  benchmarkDotNet: { name: 'Shop.Till::Sum', tier: null, rows: 10, jumps: [[7, 2]], targets: ['Shop.Cart::.ctor'], references: ['class Shop.Cart'] },
  debuggerLayout: { name: 'Shop.Till::Count', tier: null, rows: 5, jumps: [[3, 1]] },
  v8: {
    name: 'weigh',
    tier: 'TurboFan',
    rows: 7,
    jumps: [[2, 6]],
    targets: ['Builtin:ToNumber', 'Builtin:DeoptimizationEntry_Eager'],
    references: ['class HOLEY_ELEMENTS', 'runtime undefined_value'],
  },
  hsdis: count,
  machCode: count,
  objdump: fold,
  gdb: fold,
};

for (const [dialect, text] of Object.entries(everyDialect)) {
  test(`${dialect} gives the function, its jumps and its names, however it is pasted or saved`, () => {
    const right = { targets: [], references: [], stderr: '', ...expected[dialect] };
    const annotation = annotate(text);
    assert.deepEqual(essence(annotation), right);
    assert.equal(annotation.compilation.samples, null);
    assert.deepEqual(new Set([...column(annotation, 'samples'), ...column(annotation, 'percent')]), new Set([null]));
    const pastes = [
      `I see this:\n\n\`\`\`\n${text}\`\`\`\nwhich is slow.\n`,
      text.replace(/^/gm, '> ').replaceAll('\n', '\r\n'),
      text.replace(/^[ \t]+/gm, ''),
    ];
    for (const paste of pastes) assert.deepEqual(essence(annotate(paste)), right, paste);
    const profile = path.join(folder, `${dialect}.profile`);
    ok(['import', saved(text), '-o', profile]);
    assert.deepEqual(json(['annotate', profile]).instructions, annotation.instructions);
  });
}

test('two printers of the same code show no change', () => {
  assert.deepEqual(changedRows(jitDisasm({ diffable: true }), jitDisasm({ bytes: true })), []);
  assert.deepEqual(changedRows(printouts.hsdis, printouts.machCode), []);
  assert.deepEqual(changedRows(objdump({ bytes: false }), printouts.gdb), []);
  const hidden = printouts.jitDisasmArm64.replace(/#0x(5148|695D|FFFF)/g, '#0xD1FFAB1E');
  assert.deepEqual(changedRows(hidden, printouts.jitDisasmArm64), []);
});

test('another callee, class or number is a change', () => {
  const edits = [[jitDisasm(), ':Add(', ':Drop('], [printouts.machCode, 'shop/Cart', 'shop/Bag'], [printouts.v8, 'HOLEY', 'PACKED'], [printouts.benchmarkDotNet, '3E8', '3E9']];
  for (const [text, from, to] of edits) assert.equal(changedRows(text, text.replace(from, to)).length, 1, to);
});

test('unmarked numbers of BenchmarkDotNet are hex', () => {
  assert.deepEqual(column(annotate(printouts.benchmarkDotNet), 'text').slice(0, 3), ['sub rsp,0x28', 'mov rcx,0xD1FFAB1E', 'add eax,[rbp-0x0C]']);
});

test('a diff of many methods ranks the changed ones by their change of size', () => {
  const method = (name, extra) => jitDisasm({ name: `A:${name}()`, size: 29 + 2 * extra }).replace(/ *dec .*\n/, (row) => row.repeat(1 + extra));
  const base = method('Same', 0) + method('Grew', 0) + method('Gone', 0) + method('Shrank', 5) + method('Edited', 0);
  const next = method('Same', 0) + method('Grew', 1) + method('Shrank', 0) + method('Edited', 0).replace('dec ', 'inc ');
  assert.deepEqual(json(['diff', saved(base), saved(next)]).functions.map(({ name }) => name), ['A::Shrank', 'A::Grew', 'A::Edited', 'A::Gone', 'A::Same']);
  assert.match(ok(['diff', saved(base), saved(next)]).stdout, /39 -> 29 +A::Shrank/);
});

test('a unified diff of a method reads as its two sides', () => {
  const paste = jitDisasm().replace(/^/gm, ' ').replace(/^ ( +)dec( .*)$/m, '-$1dec$2\n+$1inc$2');
  assert.equal(changes(json(['diff', saved(paste)]).functions[0]).filter((row) => row.base?.text.startsWith('dec')).length, 1);
});

test('the last compilation of a method is the one shown', () => {
  assert.equal(annotate(jitDisasm().replace('(FullOpts)', '(Tier0)') + jitDisasm().replace('(FullOpts)', '(Tier1)')).compilation.tier, 'OptimizedTier1');
});

test('methods whose lines two threads mixed are left out, with a warning', () => {
  const lines = jitDisasm({ name: 'A:First()' }).split('\n');
  const mixed = [...lines.slice(0, 9), jitDisasm({ name: 'A:Second()' }), ...lines.slice(9)].join('\n');
  const { stdout, stderr } = ok(['report', saved(mixed + jitDisasm()), '--format', 'json']);
  assert.deepEqual(JSON.parse(stdout).functions.map(({ name }) => name), ['Shop.Till::Sum']);
  assert.match(stderr, /methods from line 1 to here are left out/);
});

test('a damaged row, a cut, and a listing of another kind are each reported', () => {
  assert.match(annotate(jitDisasm().replace('dec      edx', 'dec      e[x')).stderr, /1 line looks like an instruction but could not be read, at line 15/);
  assert.match(annotate(printouts.v8.slice(0, printouts.v8.indexOf('0x7fa9f4005b94'))).stderr, /weigh stops before the function's end/);
  assert.match(annotate(printouts.machCode.replace(/.*e800.*\n/, '')).stderr, /count stops before the function's end/);
  assert.match(annotate(jitDisasm() + printouts.v8).stderr, /V8's --print-opt-code is not read beside/);
});

test('a format that is known and not read is refused by its name', () => {
  const refusals = [
    ['---- TRACE 1 mcode 9\n5636a214ffa5  add ebp, +0x01\n', /line 1: this is LuaJIT's -jdump.*jitscope record/],
    [printouts.debuggerLayout.replaceAll('00007ffd`', ''), /32-bit x86/],
    [jitDisasm().replace('X64', 'X86'), /line 2: .*JitDisasm is of 32-bit x86/],
    [objdump().replace('elf64-x86-64', 'elf64-littleriscv'), /elf64-littleriscv/],
    ['f:\n\t.cfi_startproc\n\tret\n', /assembly source.*objdump/],
    ['01a     B2: #   out( B5 B3 ) <- in( B1 )  Freq: 0.8\n01a     cmpl    RSI, #1\n', /PrintOptoAssembly.*CompileCommand=print/],
    ['0x8011c8:  bx  lr\n0x8011cc:  b   0x8011d4\n0x8011d0:  lsr r3, r3, #16\n0x8011d4:  and r3, r3, #15\n', /line 1: .*another processor's/],
    ['  mov eax, 40\n  add eax, ecx\n  ret\n', /hex or decimal; paste them with their heading/],
    ['[generated bytecode for function: f]\n', /--print-opt-code/],
  ];
  for (const [text, message] of refusals) refuses(['annotate', saved(text)], message);
});

test('code bytes are neither sample counts nor the sizes of a perf map', () => {
  const unlabelled = annotate(jitDisasm({ bytes: true }).replace(/^(;|G_M).*\n/gm, ''));
  assert.deepEqual([unlabelled.instructions.length, new Set(column(unlabelled, 'samples'))], [11, new Set([null])]);
  refuses(['report', saved('7f0000401000 31c0 xor eax,eax\n7f0000401002 ffc9 dec ecx\n7f0000401004 c3 ret\n')], /not a jitscope/);
});

test("a reader's mark does not cost a row", () => {
  for (const mark of ['HOT->', '*', '!', '!!', '==>']) {
    const rows = (hot) => ` Percent | Source code & Disassembly of demo for cycles (1000 samples)
         :      0000000000401100 <f>:
   40.00 :        401100:       xor    eax,eax
${hot}       movzx  ecx,BYTE PTR [rdi]
    0.00 :        401105:       ret
`;
    for (const hot of [`   60.00 : ${mark}  401102:`, `${mark} 60.00 :   401102:`, `   60.00 :   401102: ${mark}`]) {
      const annotation = annotate(rows(hot));
      assert.deepEqual([column(annotation, 'percent'), annotation.instructions[1].text, annotation.stderr], [[40, 60, 0], 'movzx ecx,BYTE PTR [rdi]', ''], hot);
    }
  }
});

test("perf's arrows in ASCII are no mnemonics", () => {
  const annotation = annotate(' 25.00 |  0:   inc    %rax\n 55.00 |     v je     7\n 20.00 |     ^ jmp    0\n  0.00 |  7:   retq\n');
  assert.deepEqual([jumps(annotation), annotation.stderr], [[[1, 3], [2, 0]], '']);
});

test('a share that lost its first digits keeps its row, with a warning', () => {
  const annotation = annotate('   .50%    0x00007f11a0402100: add    %eax,%edx\n 30.00%    0x00007f11a0402102: jl     0x00007f11a0402100\n');
  assert.deepEqual(jumps(annotation), [[1, 0]]);
  assert.match(annotation.stderr, /line 1: the share has lost its first digits/);
});

test('--stdio2 with whole addresses is the same code as with offsets', () => {
  const heading = "Samples: 551  of event 'cpu-clock:u', 4000 Hz, Event count (approx.): 137750000, [percent: local period]\nfold() /src/b\n";
  const whole = `${heading}Percent 11e0:   xor    %eax,%eax\n 60.00  11e2:   dec    %esi\n 40.00  11e4: ↑ jne    11e2 <fold+0x2>\n        11e6: ← ret\n`;
  const offsets = `${heading}Percent       xor    %eax,%eax\n 60.00   2:   dec    %esi\n 40.00      ↑ jne    2\n            ← ret\n`;
  assert.deepEqual([column(annotate(whole), 'offset'), jumps(annotate(whole))], [[0, 2, 4, 6], [[2, 1]]]);
  assert.deepEqual(changedRows(whole, offsets), []);
});

test('a jump that a relocation fills leads to its symbol, and not to the next row', () => {
  const annotation = annotate('0000000000000000 <f>:\n   0:\te9 00 00 00 00\tjmp    5 <f+0x5>\n\t\t\t1: R_X86_64_PLT32\tg-0x4\n   5:\tc3\tret\n');
  assert.deepEqual([jumps(annotation), column(annotation, 'target')], [[], ['g', null]]);
});

test('a listing of JDK 11 ends where its recordings do, before the handlers', () => {
  const withHandler = printouts.hsdis.replace('  0x00007f560c66a495:   hlt\n', '[Exception Handler]\n  0x00007f560c66a495:   ret\n');
  const rowsOf = (text) => annotate(text).instructions.length;
  assert.deepEqual([rowsOf(withHandler), rowsOf(withHandler.replace(/^\[\/?Disassembly]\n/gm, ''))], [8, 7]);
});

test("what a disassembler marks as data is no unreadable row, and lldb's heading names the function", () => {
  const annotation = annotate('a.out`scale:\n    0x3f50 <+0>:  add    w0, w0, #1\n->  0x3f54 <+4>:  ret\n    0x3f58 <+8>:  .long  0x12345678\n');
  assert.deepEqual([annotation.function, annotation.instructions.length, annotation.stderr], ['scale', 3, '']);
});

test('one line that looks like a listing or a log does not claim a file of another kind', () => {
  for (const line of ['Compiled method (c2) was slow', '     31    5    b        Shop.till']) {
    assert.equal(json(['report', saved(`main;sum 3\nmain;add 2\n${line}\nmain;sum 1\n`)]).samples, 6, line);
  }
});

test('mangled names are spelled as in a recording', () => {
  const annotation = annotate('0000000000001000 <_ZN4Shop3sumEi> (File Offset: 0x1000):\n 1000:\te8 fb 00 00 00\tcall 1100 <_ZN4Shop3addEv@plt>\n 1005:\tc3\tret\n');
  assert.deepEqual([annotation.function, column(annotation, 'target')], ['Shop::sum', ['Shop::add', null]]);
  refuses(['annotate', saved('a.out: file format elf64-x86-64\n<main>:\n\tpush %rbp\n')], /leave out --no-addresses/);
});

test("gdb's rows in the order of the source are put in the order of the code, and a cold part has a name", () => {
  const [heading, first, second, ...rest] = printouts.gdb.split('\n');
  assert.deepEqual(essence(annotate([heading, second, first, ...rest].join('\n'))), essence(annotate(printouts.gdb)));
  const split = printouts.gdb.replace('End of', 'Address range 0x1100 to 0x1102:\n   0x0000000000001100 <-224>:\tud2\nEnd of');
  assert.deepEqual(json(['report', saved(split)]).functions.map(({ name }) => name).sort(), ['fold', 'fold.cold']);
});

test("a text with both a JVM's inlining log and its listing is a log to inlining, and a listing to annotate", () => {
  const both = `     42    2    b        shop.Till::count (10 bytes)\n                            @ 5   shop.Cart::add (400 bytes)   hot method too big\n${printouts.hsdis}`;
  assert.match(ok(['inlining', saved(both)]).stdout, /shop\.Cart\.add/);
  assert.equal(annotate(both).instructions.length, 8);
});

test("V8's jump table is read whole also where its addresses have an odd number of digits", () => {
  const listed = (start) => `kind = TURBOFAN\nname = pick\nInstructions (size = 32)\n${[
    ['00', '4c8d1509000000 REX.W leaq r10,[rip+0x9]'], ['07', '41ff24c2 jmp [r10+rax*8]'], ['0b', '33c0 xorl rax,rax'], ['0d', 'c3 retl'], ['0e', '6690 nop'],
    ['10', `${start}0b jump table entry 11`], ['18', `${start}0d jump table entry 13`],
  ].map(([offset, row]) => `0x${start}${offset} ${offset} ${row}\n`).join('')}`;
  const shown = (start) => ok(['annotate', saved(listed(start))]).stdout;
  assert.equal(shown('3a1b2c3d0'), shown('7f1b2c3d00'));
});

test("HotSpot's constant pool gives constants and a switch's table, with hsdis and without", () => {
  const pool = [0, 0x3ff40000, 0x1034, 0x7f00, 0x1035, 0x7f00, 0x1034, 0x7f00]
    .map((word, i) => `  0x00007f00000010${(4 * i).toString(16).padStart(2, '0')}:   0x${word.toString(16).padStart(8, '0')}\n`);
  const listing = (rows) => `Compiled method (c2) 42 2 4 shop.Till::pick (10 bytes)\n[Constant Pool]\n${pool.join('')}[Verified Entry Point]\n${rows}`;
  const text = `  0x00007f0000001020:   mulsd  -0x28(%rip),%xmm0        # 0x00007f0000001000
  0x00007f0000001028:   movabs $0x7f0000001008,%rdi
  0x00007f0000001032:   jmp    *(%rdi)
  0x00007f0000001034:   ret
  0x00007f0000001035:   ret
`;
  const bytes = '  0x00007f0000001020: f20f 5905 | d8ff ffff | 48bf 0810 | 0000 007f | 0000 ff27 | c3c3\n';
  for (const rows of [text, bytes]) assert.match(ok(['annotate', saved(listing(rows))]).stdout, /mulsd .*= 1\.25\n.*\n.*jmp .*table of 3/, rows);
});

test('an arm64 handler whose first byte is zero is found after the zeros that pad the code', () => {
  const listing = `Compiled method (c1) 42 2 1 shop.Till::size (5 bytes)
[MachCode]
  0x0000005500001000: 1f20 03d5 | c003 5fd6 | 0000 0000 | 0000 0000
[Exception Handler]
  0x0000005500001010: 00b6 ed97 | c003 5fd6
[/MachCode]
`;
  assert.deepEqual(column(annotate(listing), 'offset'), [0, 4, 16, 20]);
});

test("remarks after gdb's heading and rows cost nothing, and lldb's comments name callees", () => {
  const remarked = printouts.gdb.replace('fold:', 'fold: (after the change)').replace('%esi\n', '%esi      counts down\n');
  assert.notEqual(remarked.indexOf('counts down'), -1);
  assert.deepEqual(annotate(remarked), annotate(printouts.gdb));
  const lldb = annotate('a.out`main:\n  0x3f50 <+0>: callq 0x3f80  ; symbol stub for: puts\n  0x3f55 <+5>: callq 0x3f00  ; fold at a.c:3\n  0x3f5a <+10>: jmp 0x3f50  ; <+0>\n');
  assert.deepEqual(column(lldb, 'target'), ['puts', 'fold', null]);
  refuses(['annotate', saved('Dump of assembler code for function f:\n 0x00402040 <+0>: xor ecx,ecx\n 0x00402042 <+2>: pop eax\n')], /32-bit x86/);
});
