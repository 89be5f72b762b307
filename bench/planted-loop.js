#!/usr/bin/env node
// Plants a slowdown of 10% in one loop of one benchmark among three, on each runtime. `compare` must
// put it on that loop, within a fifth of its size, and find no change in the other benchmarks.
//   [JITSCOPE_BUILD=DIRECTORY] bench/planted-loop.js [SECONDS [RUNTIME...]]
// Each runtime gets about SECONDS, 70 by default. This is a timing, so it needs a quiet machine. It
// exits with 1 if a runtime misses.
//
// A fifth of 10% is two points, while a virtual machine's speed wanders by about 3% from one second
// to the next. Longer forks don't average that out and more forks do, so the forks are short. Verdicts
// hold with 95% confidence, so about one runtime in thirty finds a change in the others by chance.
import { json, scratch, workload } from '../tests/support/jitscope.js';
import { dotnetCommand, dotnetEnvironment, javaClasses } from '../tests/support/runtimes.js';

const PLANTED_PERCENT = 10;
const TRIAL_RUNS = 2;
const commands = {
  dotnet: () => dotnetCommand('planted-cs', 8),
  java: () => ['java', '-cp', javaClasses('planted-java'), 'Planted'],
  node: () => [process.execPath, workload('js/planted.js')],
};
// .NET would otherwise wait 100 ms before each step to a higher tier, which is longer than the warm-up.
const environment = { ...dotnetEnvironment, DOTNET_TC_CallCountingDelayMs: '0' };
const [seconds = '70', ...chosen] = process.argv.slice(2);

const signed = (percent) => `${percent < 0 ? '' : '+'}${percent.toFixed(1)}%`;

function describe(benchmark) {
  const change = benchmark.on_cpu.decides ? benchmark.on_cpu : benchmark;
  const interval = `${signed(change.low_percent)} to ${signed(change.high_percent)}`;
  return `${benchmark.verdict}, ${signed(change.change_percent)} (${interval})${change === benchmark ? '' : ' on the CPU'}`;
}

function compare(command, runs) {
  const sides = [0, PLANTED_PERCENT].map((percent) => `${command} ${percent}`);
  return json(['compare', '--runs', String(runs), ...sides], { cwd: scratch(), env: environment, timeout: 0 }).benchmarks;
}

function runsThatFit(command) {
  const start = performance.now();
  compare(command, TRIAL_RUNS);
  const secondsPerRun = (performance.now() - start) / 1000 / TRIAL_RUNS;
  return Math.max(Math.floor(seconds / secondsPerRun) - TRIAL_RUNS, TRIAL_RUNS);
}

function measure(runtime) {
  const command = commands[runtime]().map((word) => `'${word}'`).join(' ');
  const runs = runsThatFit(command);
  const benchmarks = compare(command, runs);
  const planted = benchmarks.find(({ name }) => name === 'two');
  const others = benchmarks.filter((benchmark) => benchmark !== planted);
  // The planted loop is three times as long as the other, and parts come largest change first.
  const [loop] = planted.parts.filter(({ kind }) => kind === 'loop').sort((a, b) => b.ns_per_op.base - a.ns_per_op.base);
  const percent = 100 * (loop.ns_per_op.new / loop.ns_per_op.base - 1);
  const checks = [
    ['the benchmark is slower', planted.verdict === 'slower', describe(planted)],
    ['the planted loop moved most', planted.parts[0] === loop, planted.parts[0].name],
    ['by 8% to 12%', Math.abs(percent - PLANTED_PERCENT) <= PLANTED_PERCENT / 5, `${signed(percent)}, from ${Math.round(loop.ns_per_op.base)} ns/op`],
    ...others.map((other) => [`no change in '${other.name}'`, !['slower', 'faster'].includes(other.verdict), describe(other)]),
  ];
  console.log(`${runtime}, ${runs} forks a side`);
  for (const [claim, holds, found] of checks) console.log(`  ${holds ? 'ok    ' : 'MISSED'}  ${claim.padEnd(28)} ${found}`);
  return checks.every(([, holds]) => holds);
}

const missed = (chosen.length ? chosen : Object.keys(commands)).filter((runtime) => !measure(runtime));
console.log(missed.length ? `missed on ${missed.join(', ')}` : 'all hold');
process.exitCode = missed.length ? 1 : 0;
