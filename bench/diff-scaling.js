#!/usr/bin/env node
// Does `diff` on two functions of 20,000 instructions take at most 15 times as long as on two of 2,000?
//   bench/diff-scaling.js [BUILD_DIRECTORY [REPEATS]]
// Exits with 1 if some shape of code takes longer.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const [build = 'build/test', repeats = '9'] = process.argv.slice(2);
const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'jitscope-bench-'));
process.on('exit', () => fs.rmSync(directory, { recursive: true }));

const SIZES = [2000, 20000];
const MAX_RATIO = 15;
const BLOCK_SIZE = 8;

/** @typedef {{label: number, lines: string[]}} Block Its lines name a block as "@label". */

let seed = 1;
/** @param {number} limit */
function random(limit) {
  seed = (seed * 48271) % 0x7fffffff;
  return seed % limit;
}

const register = () => ['rax', 'rbx', 'rcx', 'rdx', 'rsi', 'rdi', 'r8', 'r9', 'r10', 'r11'][random(10)];
const operations = [
  () => `mov ${register()},QWORD PTR [${register()}+0x${(8 * random(32)).toString(16)}]`,
  () => `mov QWORD PTR [rsp+0x${(8 * random(64)).toString(16)}],${register()}`,
  () => `mov ${register()},QWORD PTR [rsp+0x${(8 * random(64)).toString(16)}]`,
  () => `add ${register()},${register()}`,
  () => `imul ${register()},${register()}`,
  () => `xor ${register()},0x${random(256).toString(16)}`,
];
const operation = () => operations[random(operations.length)]();

/**
 * @param {number} size
 * @param {(label: number, count: number) => string[]} ending A block's last lines.
 * @param {() => string} [filler]
 * @returns {Block[]}
 */
function code(size, ending, filler = operation) {
  const count = size / BLOCK_SIZE;
  return Array.from({ length: count }, (_, label) => {
    const last = label + 1 < count ? ending(label, count) : ['ret'];
    return { label, lines: [...Array.from({ length: BLOCK_SIZE - last.length }, filler), ...last] };
  });
}

/** @param {number} label */
const branchTo = (label) => [`cmp ${register()},${register()}`, `jl @${label}`];
/** @param {number} size */
const branchy = (size) => code(size, (label, count) => branchTo(label % 5 === 4 ? label - 3 : Math.min(label + 2, count - 1)));

/**
 * Replaces, inserts or deletes an instruction in about every sixth block.
 * @param {Block[]} blocks
 * @returns {Block[][]} Both sides.
 */
const edited = (blocks) => [blocks, blocks.map(({ label, lines }) => ({
  label,
  lines: random(6) ? lines : [...Array.from({ length: random(3) }, operation), ...lines.slice(1)],
}))];

/** @param {Block[]} blocks */
function shuffled(blocks) {
  const [first, ...rest] = blocks.map(({ label, lines }) =>
    ({ label, lines: label + 1 < blocks.length ? [...lines, `jmp @${label + 1}`] : lines, key: random(1e9) }));
  return [first, ...rest.sort((a, b) => a.key - b.key)];
}

/** @type {Record<string, (size: number) => Block[][]>} */
const shapes = {
  'branches and loops, edited': (size) => edited(branchy(size)),
  'the same, with the blocks shuffled': (size) => edited(branchy(size)).map((side, index) => (index ? shuffled(side) : side)),
  'one straight line, edited': (size) => edited(code(size, () => [])),
  'one instruction repeated, edited': (size) => edited(code(size, () => [], () => 'add rax,rbx')),
  'guards that share a throw, edited': (size) => edited(code(size, (_, count) => branchTo(count - 1))),
  'loops nested 100 deep, edited': (size) => edited(code(size, (label) => (label % 200 < 100 ? [] : branchTo(label - 2 * (label % 100) - 1)))),
  'nothing in common': (size) => [branchy(size), branchy(size)],
};

/**
 * As `perf annotate --stdio` prints it.
 * @param {Block[]} blocks
 */
function listing(blocks) {
  const addresses = new Map();
  let address = 0;
  for (const { label, lines } of blocks) {
    addresses.set(label, address.toString(16));
    address += 4 * lines.length;
  }
  const rows = blocks.flatMap((block) => block.lines).map((line, index) =>
    `${index ? '    0.00' : '  100.00'} :   ${(4 * index).toString(16)}:   ${line.replace(/@(\d+)/, (_, label) => `${addresses.get(Number(label))} <f+0x${addresses.get(Number(label))}>`)}\n`);
  return ` Percent |\tSource code & Disassembly of f.so for cpu-clock (1 samples, percent: local period)\n         : 0000000000000000 <f>:\n${rows.join('')}`;
}

/**
 * The least CPU time of several runs, in milliseconds.
 * @param {string[]} args
 */
function time(args) {
  const script = 'TIMEFORMAT="%3U %3S"; { time "$@" >/dev/null 2>&3; } 3>&2 2>&1';
  return Math.min(...Array.from({ length: Number(repeats) }, () => {
    const output = execFileSync('bash', ['-c', script, 'time', path.resolve(build, 'jitscope'), ...args], {
      encoding: 'utf8',
      env: { ...process.env, LC_ALL: 'C' },
    });
    const [user, system] = output.split(' ').map(Number);
    return 1000 * (user + system);
  }));
}

/** @param {Block[][]} sides */
function timeDiff(sides) {
  return time(['diff', ...sides.map((blocks, index) => {
    const file = path.join(directory, `${index}.txt`);
    fs.writeFileSync(file, listing(blocks));
    return file;
  })]);
}

// Left in, the time that a process takes to start would flatter the ratio.
const startUp = time(['--version']);
console.log(`| code | ${SIZES.map((size) => size.toLocaleString('en')).join(' | ')} | ratio |\n| --- | ---: | ---: | ---: |`);
for (const [name, shape] of Object.entries(shapes)) {
  const [small, large] = SIZES.map((size) => timeDiff(shape(size)) - startUp);
  console.log(`| ${name} | ${small.toFixed(0)} ms | ${large.toFixed(0)} ms | ${(large / small).toFixed(1)} |`);
  if (large / small > MAX_RATIO) process.exitCode = 1;
}
