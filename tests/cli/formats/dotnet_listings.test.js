// The forms in which .NET's code is pasted: by each tool, from each version of the JIT, and cut out of a diff.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';
import { changes, json, ok, scratch } from '../../support/jitscope.js';
import { Jitdump } from '../../support/recordings.js';

const folder = scratch();
let files = 0;

function saved(text) {
  const file = path.join(folder, `${files++}.txt`);
  fs.writeFileSync(file, text);
  return file;
}

function annotate(input) {
  const { stdout, stderr } = ok(['annotate', '-', '--format', 'json'], { input });
  const { function: name, instructions } = JSON.parse(stdout);
  return { name, stderr, rows: instructions, texts: instructions.map((row) => row.text) };
}

const changedRows = (base, next) => changes(json(['diff', saved(base), saved(next), '--all']).functions[0]).filter((row) => !row.layout);
const method = (...rows) => `; Assembly listing for method Till:Sum():int\nG_M000_IG01:\n${rows.map((row) => `       ${row}\n`).join('')}       ret\n`;

test("each tool's heading names the method, and its rows tell whether numbers are hex", () => {
  const pastes = [
    '; Method Shop.Till:Sum(int):int\n       sub      rsp, 40\n       ret\n; Total bytes of code: 5\n',
    '; .NET 8\n; Shop.Till.Sum(Int32)\n       sub       rsp,28\n       ret\n; Total bytes of code 5\n',
    '; Shop.Till.Sum(Int32)\n       sub      rsp, 40\n       ret\n; Total bytes of code 5\n',
    'Shop.Till.Sum(Int32)\n    L0000: sub rsp, 0x28\n    L0004: ret\n',
    '; Assembly listing for method Shop.Till:Sum(int):int\nG_M7_IG01:\nIN0001: 000000 sub      rsp, 40\nIN0002: 000004 ret\n',
    '; Assembly listing for method Shop.Till:Sum(int):int\n00007ff9a59ec000  sub rsp, 40\n00007ff9a59ec004  ret\n',
  ];
  for (const paste of pastes) {
    const { name, stderr, texts } = annotate(paste);
    assert.deepEqual([name, stderr, Number(texts[0].split(',')[1]), texts.length], ['Shop.Till::Sum', '', 40, 2], paste);
  }
});

test('C# and prose between listings are no functions', () => {
  const post = `\`\`\`cs\n  return Add(a, b);\n\`\`\`\nIt becomes:\n\`\`\`asm\n${method('add eax, ecx')}\`\`\`\n    int count = 0;\n`;
  const { stdout, stderr } = ok(['report', saved(post), '--format', 'json']);
  assert.deepEqual([JSON.parse(stdout).functions.map(({ name }) => name), stderr], [['Till::Sum'], '']);
});

test("BenchmarkDotNet's int 3 ends a method, and a label can be an address", () => {
  const { stderr, texts } = annotate('; A.B()\n       lea rax,[M00_L00]\nM00_L00:\n       call CORINFO_HELP_RNGCHKFAIL\n       int 3\n; Total bytes of code 13\n');
  assert.deepEqual([stderr, texts[0], texts[2]], ['', 'lea rax,[rel M00_L00]', 'int3']);
});

test("with BenchmarkDotNet's addresses, arm64's rows have their offsets and tbnz its destination", () => {
  const rows = ['mov x29, sp', 'sub w2, w2, #1', 'tbnz w2, #0, #0xffff5b0dfcf4', 'ret'];
  const text = `; A.B()\n${rows.map((row, i) => `       FFFF5B0DFCF${'048C'[i]} ${row}\n`).join('')}; Total bytes of code 16\n`;
  const { instructions } = json(['annotate', saved(text)]);
  assert.deepEqual([instructions.map((row) => row.offset), instructions[2].jump_instruction], [[0, 4, 8, 12], 1]);
});

test('an arm64 branch that BenchmarkDotNet left as an address is reported', () => {
  const { stderr } = annotate('; A.B()\n       tbnz w2, #0, #0xffff5b0dfcfc\n       ret\n; Total bytes of code 8\n');
  assert.match(stderr, /line 2: the listing does not show where this branch leads/);
});

test('the loop that clears a frame has no label, and is linked', () => {
  const x86 = annotate(method('mov rax, -32', 'vmovdqa xmmword ptr [rbp+rax], xmm8', 'add rax, 16', 'jne SHORT  -3 instr'));
  const arm64 = annotate(method('mov x10, #64', 'stp xzr, xzr, [x9, #0x10]!', 'subs x10, x10, #16', 'bge pc-8 (-2 instructions)'));
  for (const { rows, stderr } of [x86, arm64]) assert.deepEqual([rows[3].jump_instruction, stderr], [1, '']);
});

test("older and checked JITs' operands are read", () => {
  const rows = ['mov dword ptr [V00 rbp-04H], eax', 'mov eax, dword ptr [classVar[0x7fabc]]', 'call gword ptr [rax+40]P:Go():this', 'vblendvps ymm0 ymm0, ymm2, ymm1'];
  const annotation = annotate(method(...rows));
  assert.deepEqual([annotation.stderr, annotation.texts[0], annotation.rows[2].target], ['', 'mov dword ptr [rbp-0x04], eax', 'P::Go']);
  assert.equal(annotate(method('cmpne p0.s, p0/z, z0.s, #0', 'add x0, x0, #1')).texts[0], 'cmpne p0.s, p0/z, z0.s, #0');
  assert.equal(annotate(method('cmp w0, #1', 'bhs (LARGEJMP)G_M000_IG01')).rows[1].jump_instruction, 0);
});

test('the hunks of a diff get their name from the last line of the method', () => {
  const total = (size) => `; Total bytes of code ${size}, prolog size 8 (MethodHash=1f014f68) for method Shop.Box:.ctor(float):this`;
  const paste = `@@ -22,7 +22,6 @@ G_M452_IG01:\n G_M452_IG02:\n-   str s0, [x0]\n-   str s1, [x0, #0x04]\n+   stp s0, s1, [x0]\n    ret lr\n-${total(32)}\n+${total(28)}\n \n Unwind Info:\n     E1   set_fp; mov fp, sp\n`;
  const { stdout, stderr } = ok(['diff', saved(paste), '--format', 'json']);
  const [{ name, size }] = JSON.parse(stdout).functions;
  assert.deepEqual([name, size, stderr], ['Shop.Box::.ctor', { base: 32, new: 28 }, '']);
});

test('another constant, class or string is a change, also where rows have no offsets, and after saving', () => {
  const constant = `${method('push rbp', 'vmulsd xmm0, xmm0, qword ptr [reloc @RWD08]')}RWD00 dq 0h\nRWD08 dq 3FF4000000000000h ; 1.25\n; Total bytes of code 10\n`;
  const edits = [
    [constant, '3FF4', '3FF8'],
    [method('push rbp', "mov rax, 0x1F880209550 ; 'open'"), 'open', 'shut'],
    ['; A.B()\n       push rbp\n       mov rcx,offset MT_Shop.Cart\n       ret\n; Total bytes of code 12\n', 'Cart', 'Bag'],
  ];
  for (const [text, from, to] of edits) assert.equal(changedRows(text, text.replace(from, to)).length, 1, to);
  const profile = path.join(folder, 'constant.profile');
  ok(['import', saved(constant), '-o', profile]);
  assert.match(ok(['annotate', profile]).stdout, /vmulsd .*= 1\.25/);
});

test("the JIT's misprints of vector instructions are no change against the bytes, and another width is", () => {
  const rows = [
    ['c4e27d30c9', 'vpmovzxbw ymm1, ymm1'],
    ['c4e37d39c801', 'vextracti128 xmm0, ymm1'],
    ['c5f96ed0', 'vmovd    xmm2, rax'],
    ['62f37d083eca04', 'vpcmpfalseub k1, xmm0, xmm2'],
    ['62f27e2830ca', 'vpmovwb  ymm1, ymm2'],
    ['c5ffe61f', 'vcvtpd2dq ymm3, ymmword ptr [rdi]'],
    ['c5fa2d0f', 'vcvtss2si rcx, dword ptr [rdi]'],
  ];
  const code = Buffer.from(`${rows.map(([bytes]) => bytes).join('')}c3`, 'hex');
  const dump = saved(new Jitdump().load({ address: 0x10000, name: 'int32 [shop] Till::Sum()[Optimized]', code }).bytes());
  const changed = (listing) => changes(json(['diff', saved(listing), dump, '-f', 'Sum', '--all']).functions[0]).map((row) => row.base?.text);
  const listing = method(...rows.map(([, text]) => text));
  assert.deepEqual(changed(listing), []);
  assert.ok(changed(listing.replace('ymm1, ymm1', 'zmm1, zmm1')).includes('vpmovzxbw zmm1, zmm1'));
});

test("a switch's table is read in both of the JIT's forms, and another case is a change", () => {
  const code = `; Assembly listing for method Till:Pick(int):int
G_M000_IG02:
       lea      rcx, [reloc @RWD04]
       mov      ecx, dword ptr [rcx+4*rdi]
       lea      rdx, G_M000_IG02
       add      rcx, rdx
       jmp      rcx
G_M000_IG03:
       mov      eax, 3
       ret
G_M000_IG04:
       xor      eax, esi
       ret
RWD00  dd 3F800000h ; 1
`;
  for (const entry of [(group) => `G_M000_IG0${group} - G_M000_IG02`, (group) => `0000001${group}h ; case G_M000_IG0${group}`]) {
    const listing = (...groups) => `${code}RWD04${groups.map((group) => `\tdd\t${entry(group)}\n`).join('')}RWD16 dd ${entry(3)}\n`;
    const profile = path.join(folder, 'switch.profile');
    ok(['import', saved(listing(3, 4, 4)), '-o', profile]);
    assert.match(ok(['annotate', profile]).stdout, /jmp +rcx +table of 3/);
    assert.deepEqual(changedRows(listing(3, 4, 4), listing(3, 4, 4)), []);
    assert.deepEqual(changedRows(listing(3, 4, 4), listing(3, 3, 4)).map((row) => row.new.text), ['jmp rcx']);
  }
});
