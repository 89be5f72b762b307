// Stacks as text, perf maps, listings and logs that grow along one axis each.
import fs from 'node:fs';
import path from 'node:path';
import * as logs from '../../tests/support/jit_logs.js';
import * as perf from '../../tests/support/listings.js';
import { nettrace6 } from '../../tests/support/nettrace6.js';
import * as printouts from '../../tests/support/printouts.js';
import { times } from './recordings.js';

const text = (make) => (folder, size, variant) => fs.writeFileSync(path.join(folder, 'input'), make(size, variant));
const lines = (count, make) => times(count, make).join('');
const hex = (number) => number.toString(16);

export const stacks = {
  'lines of perf script text': [2000, text((size) => lines(size, (i) =>
    `app  7/${7 + i}  [000]  ${(10 + i / 1e4).toFixed(6)}:  100 cycles:u: \n\t  1213 f0+0x13 (/bin/app)\n\t  11a0 f${i}+0x20 (/lib/lib${i}.so)\n\n`))],
  'lines of folded stacks': [2000, text((size) => lines(size, (i) => `main;f${i};f0 ${1 + i % 5}\n`))],
  'frames in a folded stack': [2000, text((size) => `${lines(size, (i) => `f${size - i};`)}f0 5\n`)],
};

export const maps = {
  'lines of a perf map': [3000, text((size) => lines(size, (i) => `${hex(0x1000 + 16 * i)} 10 f${i}\n`))],
  'overlapping lines of a perf map': [3000, text((size) => lines(size, (i) => `${hex(0x1000 + 16 * i)} ${hex(32 * (size - i))} f${i}\n`))],
};

/** Loops of four instructions. `row` gets an offset, an instruction, and where that jumps to. */
const longCode = (size, variant, row) => lines(size / 4, (i) => [
  row(8 * i, `add    ${i % 7 || !variant ? 'eax' : 'ebx'},ecx`), row(8 * i + 2, 'xor    edx,eax'),
  row(8 * i + 4, 'dec    esi'), row(8 * i + 6, 'jne    ', 8 * i),
].join('')) + row(2 * size, 'ret');

const perfRows = (size, variant) => longCode(size, variant, (offset, insn, to) => `${JSON.stringify([offset, offset ? 0 : 1, insn, to])}\n`)
  .trim().split('\n').map((row) => JSON.parse(row).filter((field) => field !== null));
const perfCode = (size, variant) => ({ symbol: 'f0', pid: 41 + variant, rows: perfRows(size, variant) });
const manyPerf = (layout) => text((size) => lines(size, (i) => layout({ ...perf.x86, symbol: `f${i}`, index: i })));
const many = (listing, name) => text((size) => lines(size, (i) => listing.replaceAll(name, `f${i}`)));
const address = (offset) => `0x0000${hex(0x7f56_0000_0000 + offset)}`;
const hotspot = (kind, size, rows) => `Compiled method (c2)  42  2  4  shop.Till::f0 (10 bytes)\n main code [${address(0)},${address(2 * size + 1)}] = ${2 * size + 1}\n`
  + `[${kind}]\n[Verified Entry Point]\n${rows}[/${kind}]\n`;
const encodings = { add: '01c8', xor: '31c2', dec: 'ffce', jne: '75f8', ret: 'c3' };

export const listings = {
  'functions in perf annotate --stdio': [200, manyPerf(perf.stdio)],
  'functions in perf annotate --stdio2': [200, manyPerf(perf.stdio2)],
  'functions in a JitDisasm listing': [200, many(printouts.jitDisasm(), 'Sum')],
  'functions in a BenchmarkDotNet listing': [200, many(printouts.benchmarkDotNet, 'Sum')],
  'functions in a V8 listing': [200, many(printouts.v8, 'weigh')],
  'functions in a HotSpot listing': [200, many(printouts.hsdis, 'count')],
  'functions in an objdump listing': [200, many(printouts.objdump(), 'fold')],
  'functions in a gdb listing': [200, many(printouts.gdb, 'fold')],
  'listings of one function': [200, text((size) => printouts.jitDisasm({ name: 'A:f0()' }).repeat(size))],
  'instructions in perf annotate --stdio': [2000, text((size, variant) => perf.stdio(perfCode(size, variant)))],
  'instructions in perf annotate --stdio2': [2000, text((size, variant) => perf.stdio2(perfCode(size, variant)))],
  'instructions in a JitDisasm listing': [2000, text((size, variant) => `; Assembly listing for method A:f0() (FullOpts)\n${
    longCode(size, variant, (at, insn, to) => `${at % 8 ? '' : `G_M000_IG${at / 8 + 10}:\n`}       ${insn}${to === undefined ? '' : `SHORT G_M000_IG${to / 8 + 10}`}\n`)
  }; Total bytes of code ${2 * size + 1}\n`)],
  'instructions in a V8 listing': [2000, text((size) => `--- Optimized code ---\nkind = TURBOFAN\nname = f0\n\nInstructions (size = ${2 * size + 1})\n${
    longCode(size, 0, (at, insn, to) => `0x${hex(0x7f56_0000_0000 + at)}  ${hex(at)}  ${encodings[insn.slice(0, 3)]}     ${insn}${to === undefined ? '' : address(to)}\n`)
  }\n--- End code ---\n`)],
  'instructions in a HotSpot listing': [2000, text((size, variant) => hotspot('Disassembly', size,
    longCode(size, variant, (at, insn, to) => `  ${address(at)}:   ${insn}${to === undefined ? '' : `${address(to)}   ;*ifle\n      ; - shop.Till::f0@${at} (line ${at})`}\n`)))],
  'instructions in HotSpot\'s bytes': [2000, text((size) => hotspot('MachCode', size,
    longCode(size, 0, (at, insn) => `  ${address(at)}: ${encodings[insn.slice(0, 3)]}\n`)))],
  'instructions in an objdump listing': [2000, text((size, variant) => `a.out:     file format elf64-x86-64\n\n0000000000001000 <f0>:\n${
    longCode(size, variant, (at, insn, to) => `    ${hex(0x1000 + at)}:\t${insn}${to === undefined ? '' : `${hex(0x1000 + to)} <f0+0x${hex(to)}>`}\n`)}`)],
};

const paste = (join) => text((size) => join(perf.stdio(perfCode(size, 0)), perf.stdio(perfCode(size, 1))));

export const pastes = {
  'lines of two listings side by side': [1000, paste(perf.sideBySide)],
  'lines of a unified diff': [1000, paste(perf.unified)],
  'lines of a web diff': [1000, paste(perf.alternate)],
};

const hotspotLog = (size, name) => `${logs.hotspotHead}${lines(size, (i) =>
  `<nmethod compile_id='${i + 3}' compiler='c2' level='4' entry='0x${hex(0x3000 + 64 * i)}' method='app.A ${name(i)} (I)I'/>\n`
  + `<uncommon_trap thread='9' reason='unstable_if' action='reinterpret' compile_id='${i + 3}'>\n<jvms bci='4' method='app.A ${name(i)} (I)I'/>\n</uncommon_trap>\n`
  + `<make_not_entrant thread='9' compile_id='${i + 3}'/>\n`)}</tty>\n<compilation_log thread='8'>\n${lines(size, (i) =>
  logs.hotspotTasks.replace('compile_id=\'2\'', `compile_id='${i + 3}'`).replaceAll('run', name(i)))}</compilation_log>\n</hotspot_log>\n`;
const v8Trace = (size, number) => lines(size, (i) => logs.v8.start(`f${number(i)}`, number(i)) + logs.v8.refuse(`g${i}`)
  + logs.v8.done(`f${number(i)}`, number(i)) + logs.v8.bailout(`f${number(i)}`, number(i), i, '0x2008'));
const system = (name, numbers, string) => ({
  provider: 'Universal.System', name, payload: Buffer.from([...numbers.flatMap(logs.varint), string.length, 0, ...Buffer.from(string)]),
});

export const runtimeLogs = {
  'methods in a HotSpot log': [500, text((size) => hotspotLog(size, (i) => `f${i}`))],
  'compilations of one method in a HotSpot log': [500, text((size) => hotspotLog(size, () => 'f0'))],
  'lines of PrintInlining': [1000, text((size) => lines(size, (i) => logs.printInlining.replaceAll(' 5  ', ` ${i + 1}  `).replaceAll('run', `f${i}`)))],
  'calls of one method in PrintInlining': [2000, text((size) => `${logs.printInlining.split('\n')[0]}\n${
    lines(size, (i) => `${' '.repeat(28)}@ ${i}   app.A::f${i} (749 bytes)   hot method too big\n`)}`)],
  'functions in a V8 trace': [1000, text((size) => v8Trace(size, (i) => i))],
  'compilations of one function in a V8 trace': [1000, text((size) => v8Trace(size, () => 0))],
  'lines of a V8 log': [2000, text((size) => logs.v8Rows + lines(size, (i) => `code-creation,JS,13,${i + 5},0x${hex(0x4000 + 16 * i)},16,f${i % 2 * i} a.js:1:1,0x50,*\n`
    + `code-deopt,${i + 5},16,0x${hex(0x4000 + 16 * i)},-1,173,deopt-eager,<a.js:4:52>,wrong map\n`))],
  'debug counters': [2000, text((size) => ['Static', 'Dynamic'].map((kind) =>
    logs.counters(kind, Object.fromEntries(times(size, (i) => [`/Cold_Call/(a/B.f${i}()V)/warm`, i + 1])))).join(''))],
  'methods in a nettrace': [500, text((size) => {
    const trace = new logs.Nettrace();
    times(size, (i) => trace.start(i + 1, `A::f${i}`).refuse(`A::f${i}`, `A::g${i}`, 'too many il bytes').load(i + 1, `A::f${i}`));
    return trace.bytes();
  })],
  'samples and symbols in a nettrace': [300, text((size) => nettrace6([
    system('ProcessMapping', [0, 0x1000, 0xfff_ffff, 0], '/bin/app'),
    ...times(size, (i) => system('ProcessSymbol', [i, 0, 0x1000 + 16 * i, 0x100f + 16 * i], `f${i}`)),
    ...times(size, (i) => ({ provider: 'Universal.Events', name: 'cpu', tid: i + 7, stack: [0x1004, 0x1004 + 16 * i], payload: Buffer.from([1]) })),
  ]))],
};

const jmh = (benchmarks, forks) => lines(benchmarks, (benchmark) => `# Measurement: 2 iterations, 1 ms each\n# Benchmark: B.f${benchmark}\n${
  lines(forks, (fork) => `# Fork: ${fork + 1} of ${forks}\nIteration   1: ${100 + fork % 7}.000 ns/op\nIteration   2: 100.000 ns/op\n`)}`);

export const harnessOutputs = {
  'forks of a benchmark': [1000, text((size) => jmh(1, size))],
  benchmarks: [100, text((size) => jmh(size, 3))],
};

export const manyInputs = {
  inputs: [100, (folder, size) => times(size, (i) => fs.writeFileSync(path.join(folder, `input${i}`), lines(20, (k) => `main;f${k};g${i} 1\n`)))],
};
