// Runs commands, and tells what they took.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** @typedef {{inputs: string, scratch: string, runs: number, other?: string}} Bench */
/** @typedef {[work: string, measured: string, against: string, result: string]} Line */
/** @typedef {{cwd: string, env?: Record<string, string>}} Place */
/** @typedef {{seconds: number, cpu: number, mib: number, started: number, ended: number}} Cost */

const now = () => (performance.timeOrigin + performance.now()) / 1000;

/** A new directory, which goes away at the end. */
export function temporaryDirectory() {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'jitscope-bench-'));
  process.on('exit', () => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/**
 * Returns its standard output. A command that fails ends the benchmark.
 * @param {string[]} command
 * @param {Place} place
 */
export function run([program, ...args], { cwd, env }) {
  const result = spawnSync(program, args, {
    cwd, env: { ...process.env, ...env }, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'], maxBuffer: 1 << 30, timeout: 1_800_000,
  });
  if (result.status !== 0) throw new Error(`${program} ${args.join(' ')}: ${result.error ?? result.stderr}`);
  return result.stdout;
}

/**
 * Does the work in an empty directory, with whatever it writes removed afterwards.
 * @template T
 * @param {Bench} bench
 * @param {(cwd: string) => T} work
 */
export function inEmptyDirectory(bench, work) {
  const cwd = fs.mkdtempSync(path.join(bench.scratch, 'run-'));
  try {
    return work(cwd);
  } finally {
    run(['rm', '-r', cwd], { cwd: bench.scratch }); // Far quicker than Node's on perf's cache.
  }
}

/**
 * `cpu` and `mib` include the children that it waited for. bash reads the clock, so that what Node
 * takes to start a process is left out.
 * @param {string[]} command
 * @param {Place} place
 * @returns {Cost}
 */
export function measure(command, place) {
  const script = 'a=$EPOCHREALTIME; command time -o usage -f "%U %S %M" "$@" >output || exit; echo $a $EPOCHREALTIME; cat usage';
  const printed = run(['bash', '-c', script, 'bash', ...command], place);
  const [started, ended, user, system, kib] = printed.replaceAll(',', '.').split(/\s+/).map(Number);
  return { seconds: ended - started, cpu: user + system, mib: kib / 1024, started, ended };
}

/**
 * Measures a profiler around a program. `seconds` ends when the program does, and `wait` is the rest.
 * `bytes` is what the directory, which is also TMPDIR, holds when the program ends.
 * @param {string[]} profiler
 * @param {string[]} program
 * @param {Place} place
 */
export function measureAround(profiler, program, { cwd, env }) {
  const script = '"$@" && echo $EPOCHREALTIME $(du -sb . | cut -f1) $EPOCHREALTIME >exited';
  const cost = measure([...profiler, 'bash', '-c', script, 'bash', ...program], { cwd, env: { ...env, TMPDIR: cwd } });
  const [exited, bytes, counted] = fs.readFileSync(path.join(cwd, 'exited'), 'utf8').replaceAll(',', '.').split(' ').map(Number);
  return { seconds: exited - cost.started, wait: cost.ended - counted, cpu: cost.cpu, bytes };
}

/** @param {number[]} values */
function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Takes the measurements in turn, so that a drift of the machine meets them all alike. Returns the
 * median of each figure, and how far `seconds` ranged.
 * @template {{seconds: number}} T
 * @param {number} runs
 * @param {(() => T)[]} measurements
 * @returns {(T & {range: number})[]}
 */
export function inTurn(runs, measurements) {
  const rounds = Array.from({ length: runs }, () => measurements.map((measurement) => measurement()));
  return measurements.map((_, index) => {
    const results = rounds.map((round) => round[index]);
    const keys = /** @type {(keyof T)[]} */ (Object.keys(results[0]));
    const medians = Object.fromEntries(keys.map((key) => [key, median(results.map((result) => Number(result[key])))]));
    const seconds = results.map((result) => result.seconds);
    return { ...results[0], ...medians, range: Math.max(...seconds) - Math.min(...seconds) };
  });
}

/**
 * Says on standard error what is being done, and how long it took.
 * @template T
 * @param {string} what
 * @param {() => T} work
 */
export function announced(what, work) {
  const started = now();
  console.error(`${what}...`);
  const result = work();
  console.error(`${what}: ${(now() - started).toFixed(0)} s`);
  return result;
}
