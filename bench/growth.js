#!/usr/bin/env node
// Does ten times the input cost any command more than 15 times the CPU time or memory?
//   bench/growth.js [BUILD_DIRECTORY [AXIS_PATTERN [COMMAND_PATTERN]]]
// Prints the worst ratios of each axis, and on standard error every measurement. Exits with 1 if
// a ratio is too high.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { axes, prepare } from './growth/cases.js';
import { temporaryDirectory } from './measure.js';

const [build = 'build/test', axisPattern = '', commandPattern = ''] = process.argv.slice(2);
const binary = path.resolve(build, 'jitscope');
const directory = temporaryDirectory();

const FACTOR = 10;
const MAX_RATIO = 15;
const TRIES = 3;
const MAX_SECONDS = 20;
// Smaller costs are mostly noise, so they count as this much.
const FLOOR = { ms: 5, mib: 2 };

/** The CPU time and peak memory of one run, and its error if it failed. */
function cost(args) {
  const command = ['time', '-o', 'peak', '-f', '%M', binary, ...args].map((word) => `'${word}'`).join(' ');
  // `view` needs a terminal, and leaves once it has drawn its first screen.
  const line = args[0] === 'view' ? `script -qec "${command}" /dev/null <<<qqq` : command;
  const { status, stdout } = spawnSync('bash', ['-c', `ulimit -t ${MAX_SECONDS}; TIMEFORMAT='%3U %3S'; { time ${line} >/dev/null 2>errors; } 2>&1`],
    { cwd: directory, encoding: 'utf8', env: { ...process.env, LC_ALL: 'C', TERM: 'xterm' } });
  const lastLine = (file) => fs.readFileSync(path.join(directory, file), 'utf8').trim().split('\n').at(-1);
  const [user, system] = stdout.trim().split('\n').at(-1).split(' ').map(Number);
  return { ms: 1000 * (user + system), mib: Number(lastLine('peak')) / 1024, status, error: lastLine('errors') };
}

const least = (a, b) => ({ ...b, ms: Math.min(a.ms, b.ms), mib: Math.min(a.mib, b.mib) });

// Left in, what a process takes to start would flatter the ratios.
const startUp = Array.from({ length: TRIES }, () => cost(['--version'])).reduce(least);
const ratio = ([small, large], key) => Math.max(large[key] - startUp[key], FLOOR[key]) / Math.max(small[key] - startUp[key], FLOOR[key]);
const isLinear = (costs) => !costs[1].status && ratio(costs, 'ms') <= MAX_RATIO && ratio(costs, 'mib') <= MAX_RATIO;

/** Null if the command does not apply: it refuses the smaller input too. */
function growth(command, sizes) {
  let costs = sizes.map((argumentsOf) => cost(argumentsOf(command)));
  if (costs[0].status === 2) {
    console.error(`  ${command}: ${costs[0].error}`);
    return null;
  }
  for (let tries = 1; tries < TRIES && !isLinear(costs) && ratio(costs, 'ms') < 2 * MAX_RATIO; tries++)
    costs = costs.map((known, index) => least(known, cost(sizes[index](command))));
  const [small, large] = costs;
  console.error(`  ${command}: ${small.ms.toFixed(0)} to ${large.ms.toFixed(0)} ms, ${small.mib.toFixed(0)} to ${large.mib.toFixed(0)} MiB${
    isLinear(costs) ? '' : `: FAILS ${large.status ? `with status ${large.status}` : ''}`}`);
  if (!isLinear(costs)) process.exitCode = 1;
  return costs;
}

console.log('| what grows | from | commands | CPU time | memory |\n| --- | ---: | ---: | ---: | ---: |');
for (const axis of axes.filter(({ name }) => name.match(axisPattern))) {
  console.error(axis.name);
  const sizes = [axis.size, FACTOR * axis.size].map((size) => prepare(axis, size, path.join(directory, `${axis.name.replaceAll(/\W/g, '-')}-${size}`)));
  const results = axis.commands.filter((command) => command.match(commandPattern)).map((command) => growth(command, sizes)).filter(Boolean);
  if (!results.length && !commandPattern) throw new Error(`${axis.name}: every command refused the input`);
  const worst = (key) => Math.max(...results.map((costs) => ratio(costs, key))).toFixed(1);
  console.log(`| ${axis.name} | ${axis.size.toLocaleString('en')} | ${results.length} | ${worst('ms')} | ${worst('mib')} |`);
}
