// Small listings in each of perf's layouts, and the ways in which two come in one text.
// A row is [offset, samples, instruction, the offset that it jumps to or the name that it calls].

export const x86 = {
  symbol: 'int32 [app] Sums::Add(int32[],int32)[OptimizedTier1]',
  rows: [
    [0x0, 2, 'push   %rbp'],
    [0x1, 0, 'xor    %eax,%eax'],
    [0x3, 10, 'cmp    0x8(%rdi),%esi'],
    [0x6, 3, 'jae    ', 0x13],
    [0x8, 150, 'add    0x10(%rdi,%rsi,4),%eax'],
    [0xc, 25, 'dec    %rsi'],
    [0xf, 10, 'jne    ', 0x3],
    [0x11, 0, 'pop    %rbp'],
    [0x12, 0, 'ret'],
    [0x13, 0, 'call   ', 'RangeFail'],
    [0x18, 0, 'int3'],
  ],
};

const arm64Rows = (loop) => [
  [0, 2, 'mov     w2, wzr'],
  ...loop.map(([samples, text], index) => [4 + 4 * index, samples, text]),
  [4 + 4 * loop.length, 8, 'cbnz    w1, ', 4],
  [8 + 4 * loop.length, 0, 'mov     w0, w2'],
  [12 + 4 * loop.length, 0, 'ret'],
];

export const arm64 = {
  symbol: x86.symbol,
  rows: arm64Rows([
    [150, 'ldr     w3, [x0], #4'],
    [25, 'add     w2, w2, w3'],
    [15, 'sub     w1, w1, #0x1'],
  ]),
};

export const longerArm64 = {
  symbol: x86.symbol,
  pid: 42,
  rows: arm64Rows([
    [100, 'ldr     w3, [x0], #4'],
    [30, 'mul     w3, w3, w3'],
    [7, 'eor     w3, w3, w1'],
    [9, 'lsl     w3, w3, #2'],
    [33, 'add     w2, w2, w3'],
    [11, 'sub     w1, w1, #0x1'],
  ]),
};

const hex = (number) => number.toString(16);
const total = (code) => code.rows.reduce((sum, row) => sum + row[1], 0);
const dso = (code) => `jitted-${code.pid ?? 41}-${code.index ?? 7}.so`;
const amount = (code, samples, counts) => (counts ? String(samples) : (samples && (100 * samples) / total(code)).toFixed(2));
const joined = (lines) => `${lines.join('\n')}\n`;

export function stdio(code, { counts = false } = {}) {
  const operand = (to = '') =>
    typeof to === 'number' ? `${hex(0x80 + to)} <${code.symbol}+0x${hex(to)}>` : to && `5000 <${to}>`;
  return joined([
    ` ${counts ? 'Samples' : 'Percent'} |\tSource code & Disassembly of ${dso(code)} for cpu-clock ` +
      `(${total(code)} samples, percent: local period)`,
    '-'.repeat(60),
    '         :',
    '         : 3   Disassembly of section .text:',
    `         : 5   0000000000000080 <${code.symbol}>:`,
    `         : 6   ${code.symbol}():`,
    ...code.rows.map(
      ([offset, samples, text, to]) =>
        `${amount(code, samples, counts).padStart(8)} :    ${hex(0x80 + offset)}:     ${text}${operand(to)}`,
    ),
  ]);
}

function labelledRows(code, counts, bar) {
  const targets = new Set(code.rows.map((row) => row[3]));
  return code.rows.map(([offset, samples, text, to = '']) => {
    const label = targets.has(offset) ? `${hex(offset)}:` : '';
    const jumps = typeof to === 'number';
    const arrow = jumps ? '↓↑'[Number(to < offset)] : (to && '→') || (text === 'ret' ? '←' : ' ');
    const value = samples ? amount(code, samples, counts) : '';
    return `${value.padStart(6)} ${bar}${label.padStart(4)} ${arrow} ${text}${jumps ? hex(to) : to}`;
  });
}

const runHeader = (code) =>
  `Samples: 6K of event 'cpu-clock', 4000 Hz, Event count (approx.): 15000${code.pid ?? 41}`;

export function stdio2(code, { counts = false } = {}) {
  return joined([
    `${runHeader(code)}, [percent: local period]`,
    `${code.symbol}() /tmp/${dso(code)}`,
    counts ? 'Samples' : 'Percent',
    '',
    '            Disassembly of section .text:',
    `            0000000000000080 <${code.symbol}>:`,
    `            ${code.symbol}():`,
    ...labelledRows(code, counts, ''),
  ]);
}

export function tui(code) {
  return joined([
    runHeader(code),
    `${code.symbol}  /tmp/${dso(code)} [Percent: local period]`,
    `Percent│    0000000000000080 <${code.symbol}>:`,
    ...labelledRows(code, false, '│').map((row, index) => row.padEnd(70) + (index ? '▒' : '◆')),
  ]);
}

const linesOf = (text) => text.trimEnd().split('\n');

function zip(base, changed, join) {
  const [left, right] = [linesOf(base), linesOf(changed)];
  return joined(Array.from({ length: Math.max(left.length, right.length) }, (_, i) => join(left[i], right[i])).flat());
}

export const alternate = (base, changed) => zip(base, changed, (...pair) => pair.filter((line) => line !== undefined));

export const sideBySide = (base, changed) =>
  zip(base.replaceAll('\t', ' '), changed, (left = '', right = '') => `${left.padEnd(125)} | ${right}`);

export const cells = (base, changed) => zip(base, changed, (left = '', right = '') => `${left}\t${right}`);

export const unified = (base, changed) =>
  `--- a.txt\n+++ b.txt\n@@ -1,13 +1,16 @@\n${zip(base, changed, (left, right) =>
    left === right ? ` ${left}` : [left && `-${left}`, right && `+${right}`].filter(Boolean),
  )}`;

export const perfasm = `Iteration   1: 6.576 ns/op
 Column 1: cycles (5000 events)
 Column 2: instructions (5000 events)

....[Hottest Region 1]..........................................................
c2, level 4, org.sample.Sums::add, version 2, compile id 961

                        ; - org.sample.Sums::add@4 (line 11)
                    ↗   0x00007f0000001040:   add    0x10(%rdi,%rsi,4),%eax   ;*iadd {reexecute=0}
                    │                                                  ; - org.sample.Sums::add@9 (line 12)
  30.00%    20.00%  │   0x00007f0000001044:   dec    %rsi
             9.00%  ╰   0x00007f0000001047:   jne    0x00007f0000001040
  10.00%                0x00007f0000001049:   call   0x00007f0000000100       ; ImmutableOopMap {}
                                                                       ;*invokestatic log {reexecute=0}
                                                                       ;   {static_call}
................................................................................
  40.00%    29.00%  <total for region 1>

....[Hottest Region 2]..........................................................
c1, level 3, org.sample.Sums::log, version 1 (12 bytes)

  20.00%    20.00%      0x00007f0000002000:   call   0x00007f0000000200       ;*invokevirtual size
                                                                       ;   {runtime_call UncommonTrapBlob}
................................................................................
  20.00%    20.00%  <total for region 2>

....[Hottest Region 3]..........................................................
c2, level 4, org.sample.Sums::add, version 2, compile id 961

                      # {method} {0x00007f0000000000} &apos;add&apos; &apos;()I&apos;
                      [Verified Entry Point]
   5.00%     1.00%      0x00007f0000001000:   data16 xchg %ax,%ax
................................................................................
   5.00%     1.00%  <total for region 3>

....[Hottest Methods (after inlining)]..........................................
  50.00%    31.00%   c2, level 4  org.sample.Sums::add, version 2, compile id 961
  20.00%    20.00%   c1, level 3  org.sample.Sums::log, version 1
  30.00%    49.00%        kernel  [unknown]
`;

export const zing = `....[Hottest Region 1]..........................................................
 [0x30001000:0x3000100a] in org.sample.Sums::add[Falcon]

 60.00%  0x30001000: 48 ff ce                 decq    %rsi
 20.00%  0x30001003: 75 fb                    jne    -5                  ; 0x30001000
         0x30001005: e8 f6 0f 00 00           callq    4086              ; 0x30002000 = StubRoutines::deoptimize
         0: caller_index: -1 bci: 0 callee: static int org.sample.Sums.add()
................................................................................
 80.00%  <total for region 1>
`;
