#!/usr/bin/env node
// What probes cost the example JIT's first tier, and how planning and solving grow.
//   bench/library.js [RUNS]
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { measure, run, temporaryDirectory } from './measure.js';

const runs = Number(process.argv[2] ?? 15);
const root = fileURLToPath(new URL('..', import.meta.url));
const build = path.join(root, 'build/test');
const place = { cwd: temporaryDirectory() };
const PROGRAMS = ['bench/tiny/accessors.tiny', 'bench/tiny/matrix.tiny', 'examples/tiered/sort.tiny', 'bench/tiny/branches.tiny'];
const MODES = ['none', 'minimal', 'full', 'every'];

run(['cmake', '--preset', 'test'], { cwd: root });
run(['cmake', '--build', build, '--target', 'tiered', 'bench_planning'], place);

/**
 * @param {string} program
 * @param {string} mode
 */
const firstTier = (program, mode) => [path.join(build, 'examples/tiered/tiered'), '--threshold', '0', '--probes', mode, path.join(root, program)];

/** @param {string[]} command */
function probesOf(command) {
  const rows = [...run([...command, '--counts'], place).matchAll(/: (\d+) probes, (\d+) increments/g)];
  const [probes, increments] = [1, 2].map((column) => rows.reduce((total, row) => total + Number(row[column]), 0));
  return `${probes}; ${(increments / 1e6).toFixed(0)} M`;
}

console.log('| time against none (probes; increments) | none | minimal | full | every edge |\n| --- | ---: | ---: | ---: | ---: |');
for (const program of PROGRAMS) {
  const commands = MODES.map((mode) => firstTier(program, mode));
  // The differences are smaller than a shared machine's swings, which the best run escapes.
  const rounds = Array.from({ length: runs }, () => commands.map((command) => measure(command, place).seconds));
  const [none, ...others] = MODES.map((_, i) => Math.min(...rounds.map((round) => round[i])));
  const cells = others.map((seconds, i) => `${(seconds / none).toFixed(2)} (${probesOf(commands[i + 1])})`);
  console.log(`| ${path.parse(program).name} | ${none.toFixed(2)} s | ${cells.join(' | ')} |`);
}

const planning = path.join(build, 'bench_planning');

/** @param {number} blocks */
function instructionsPerBlock(blocks) {
  const inLibrary = ['--toggle-collect=jitscope_plan_create', '--toggle-collect=jitscope_solve'];
  run(['valgrind', '--tool=callgrind', '--callgrind-out-file=counted', ...inLibrary, planning, String(blocks)], place);
  return Math.round(Number(fs.readFileSync(path.join(place.cwd, 'counted'), 'utf8').match(/^summary: (\d+)/m)?.[1]) / blocks);
}

console.log(`\n${run([planning], place).trimEnd()}`);
console.log(`| random jumps, in instructions | ${[1e3, 1e4, 1e5, 1e6].map(instructionsPerBlock).join(' | ')} |`);
