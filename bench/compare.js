#!/usr/bin/env node
// How often `compare` raises a false alarm, and how small a slowdown it finds in 10 runs.
//   bench/compare.js [BUILD_DIRECTORY [IDENTICAL_TRIALS [TRIALS_PER_SLOWDOWN]]]
// The build needs its tests (cmake --preset test), for the workload.
import { execFileSync } from 'node:child_process';
import path from 'node:path';

import { temporaryDirectory } from './measure.js';

const [build = 'build/test', identicalTrials = '100', slowdownTrials = '10'] = process.argv.slice(2);
const directory = temporaryDirectory();

// The workload costs 25 units beside those that it is told to.
const USUAL_COST = 75;
const ROUNDS = 250;

/** @typedef {{verdict: string, functions: {verdict: string}[]}} Result */

/**
 * @param {number} slowdown In percent.
 * @param {number} trials
 * @returns {Result[]}
 */
function compare(slowdown, trials) {
  const commands = [0, slowdown].map((extra) => `'${path.resolve(build, 'tests/programs/scored')}' work ${ROUNDS} ${USUAL_COST + extra}`);
  return Array.from({ length: trials }, () =>
    JSON.parse(execFileSync(path.resolve(build, 'jitscope'), ['compare', '--format', 'json', '--keep', directory, ...commands], {
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
    })));
}

/**
 * @param {Result[]} results
 * @param {(verdict: string) => boolean} counts
 */
function row(results, counts) {
  const whole = results.filter((result) => counts(result.verdict)).length;
  const functions = results.filter((result) => result.functions.some((f) => counts(f.verdict))).length;
  return `${whole} of ${results.length} | ${functions} of ${results.length} |`;
}

console.log('| true change | the whole | some function |\n| --- | ---: | ---: |');
console.log(`| none: false alarms | ${row(compare(0, Number(identicalTrials)), (v) => v === 'slower' || v === 'faster')}`);
for (const slowdown of [2, 5, 10])
  console.log(`| ${slowdown}% slower: found | ${row(compare(slowdown, Number(slowdownTrials)), (v) => v === 'slower')}`);
