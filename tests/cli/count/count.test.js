// `jitscope count` on native functions, against callgrind and counts known by construction.
// Runs alone: it checks a time per iteration, and estimates whose turns the scheduler can stretch.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertConserved, assertNear, count, countUntilDone, needsBreakpoints } from '../../support/counts.js';
import { json, ok, program, refuses, scratch, workload } from '../../support/jitscope.js';
import { needsBrowser, sharedBrowser } from '../../support/page.js';
import { background, Session } from '../../support/recorder.js';
import { needsProgram } from '../../support/runtimes.js';
import { assertWithinError } from '../../support/statistics.js';

const counted = program('counted');
const open = sharedBrowser();
const needsValgrind = { skip: needsBreakpoints.skip || needsProgram('valgrind').skip };
const countCase = (session, name, command, ...flags) => count(session, ['-f', name, ...flags, '--', counted, ...command.split(' ')]);
const outputOf = (command) => spawnSync(counted, command.split(' '), { encoding: 'utf8' }).stdout;
const countsOf = (items) => items.map((item) => item.count).sort((a, b) => a - b);

/** Executions by offset in the function, as callgrind simulates them. */
function callgrind(name, command, executable = counted) {
  const file = path.join(scratch(), 'out');
  const flags = ['--dump-instr=yes', '--dump-line=no', '--compress-pos=no', '--compress-strings=no', '--skip-plt=no', '--separate-recs=1'];
  spawnSync('valgrind', ['--tool=callgrind', ...flags, `--callgrind-out-file=${file}`, executable, ...command.split(' ')]);
  const start = parseInt(new RegExp(`^(\\w+) t ${name}$`, 'm').exec(execFileSync('nm', [executable], { encoding: 'utf8' }))[1], 16);
  const executions = new Map();
  let [inside, isCallCost] = [false, false];
  for (const line of fs.readFileSync(file, 'utf8').split('\n')) {
    if (line.startsWith('fn=')) inside = line.replace(/(\.cold)?('\d+)?$/, '') === `fn=${name}`;
    const [address, cost] = line.split(' ').map(Number);
    if (inside && !isCallCost && line.startsWith('0x')) executions.set(address - start, (executions.get(address - start) ?? 0) + cost);
    isCallCost = line.startsWith('calls=');
  }
  return executions;
}

// The function, the command, its entries, and counts that some block must have.
const CASES = [
  ['straight', 'straight 500', 500, [500]],
  ['diamond', 'diamond 400', 400, [100, 300]],
  ['diamonds', 'diamonds 350', 350, [175, 70, 280, 150]],
  ['nest', 'nest 20', 20, [200, 1400]],
  ['dispatch', 'dispatch 450', 1, [450, 50, 100]],
  ['early', 'early 300', 300, [30, 90, 180]],
  ['guarded', 'guarded 400', 400, [100]],
  ['guarded', 'failing 401', 401, [1, 400, 100]],
  ['guarded', 'aborting 401', 401, [400, 100]],
  ['fibonacci', 'fibonacci 12', 465, [232]],
  ['diamond', 'threads 200', 600, [150, 450]],
  ['is_even', 'even 20', 110, [100]],
  ['split', 'split 400', 400, [200]],
];

for (const [name, command, entries, known] of CASES) {
  test(`${command}: exact, and equal to callgrind`, needsValgrind, () => {
    const truth = callgrind(name, command);
    assert.equal(truth.get(0), entries);
    for (const mode of name === 'guarded' ? ['minimal', 'full'] : ['minimal']) {
      const session = new Session();
      const result = countCase(session, name, command, '--mode', mode);
      assert.deepEqual([result.exact, result.entries, result.caveat, result.incomplete], [true, entries, null, null]);
      assert.equal(result.stdout, outputOf(command));
      assertConserved(result);
      for (const expected of known) assert.ok(countsOf(result.blocks).includes(expected), `${expected} in ${countsOf(result.blocks)}`);
      const { instructions } = json(['annotate', session.profile, '-f', name]);
      assert.deepEqual(instructions.map((at) => [at.offset, at.executions]), instructions.map((at) => [at.offset, truth.get(at.offset) ?? 0]));
    }
  });
}

test('a straight line costs one hit a call, also in a library, for an ordinary user', needsBreakpoints, () => {
  const session = new Session({ ordinary: true });
  const result = count(session, ['-f', 'rand', '--', session.reachable(counted), 'library', '300']);
  assert.deepEqual([result.probes, result.entries, result.hits, result.exact], [[], 300, 300, true]);
});

test('forks are counted too', needsBreakpoints, () => {
  assert.deepEqual(countsOf(countCase(new Session(), 'diamond', 'fork 200').blocks), [100, 300, 400, 400]);
});

test('guards are assumed only until one is seen to fail', needsBreakpoints, () => {
  const assumed = (command) => countCase(new Session(), 'guarded', command).edges.filter((edge) => edge.assumed);
  assert.deepEqual([assumed('guarded 10').length, assumed('failing 10').length], [3, 1]);
});

test('annotate and diff show what was counted', needsBreakpoints, () => {
  const [base, other] = [new Session(), new Session()];
  const perCall = [countCase(base, 'nest', 'nest 20'), countCase(other, 'nest', 'one-nest 30')].map((result) => result.instructions_per_entry);
  assert.match(ok(['annotate', base.profile, '-f', 'nest', '--full']).stdout, /10\.0 trips[^]*7\.0 trips[^]*1,400 .*taken 85\.7%/);
  assert.ok(perCall[1] > 2.5 * perCall[0]);
  assert.ok(ok(['diff', base.profile, other.profile, '-f', 'nest']).stdout.includes(`${perCall[0].toFixed(1)} -> ${perCall[1].toFixed(1)} instructions executed per call`));
});

test('the budget ends the window on whole calls, and the program runs on', needsBreakpoints, () => {
  const result = countCase(new Session(), 'nest', 'nest 3000000', '--budget', '2000');
  assert.deepEqual([result.exact, result.window.end, result.stdout], [true, 'budget', outputOf('nest 3000000')]);
  assert.ok(result.entries >= 20 && result.entries <= 2000 / 70, `${result.entries}`);
  assertConserved(result);
  assert.deepEqual(result.loops.map((loop) => loop.trips), [10, 7]);
});

test('a loop that the window cuts has no trip count, nor its function a cost per call', needsBreakpoints, () => {
  const result = countCase(new Session(), 'nest', 'one-nest 30000000', '--budget', '2000');
  assert.deepEqual([result.exact, result.entries, result.instructions_per_entry], [true, 1, null]);
  assert.deepEqual(result.loops.map((loop) => loop.trips), [null, 7]);
});

test('recursion that the window cuts is not called exact', needsBreakpoints, () => {
  const result = countCase(new Session(), 'fibonacci', 'fibonacci 32', '--budget', '2000');
  assert.equal(result.exact, false);
  assert.match(result.caveat, /recursive calls were in progress/);
});

/**
 * The widest 95% half-width that sampling explains, for a block that runs `perCall` times in a call if at all. Taking
 * turns, each probe sees at least one call in `probes.length`, and a yes-or-no count has a variance of at most 1/4.
 */
const samplingError = ({ entries, probes }, perCall) => 1.96 * Math.max(perCall, 1) * Math.sqrt((entries * probes.length) / 4);

test('too many probes for the slots give estimates, within their errors', needsValgrind, () => {
  const result = countCase(new Session(), 'wide', 'wide 20000');
  const truth = callgrind('wide', 'wide 20000');
  assert.deepEqual([result.exact, result.entries, result.entries_error], [false, 20000, 0]);
  assert.ok(result.probes.length > 8 && result.window.turns > 4);
  for (const block of result.blocks) {
    const expected = truth.get(block.offset) ?? 0;
    assertWithinError(block.count, expected, block.error, `at ${block.offset}`);
    assertWithinError(block.count, expected, samplingError(result, expected / result.entries), `at ${block.offset}`);
  }
  assertNear(result.loops[0].trips, 5, 0.02);
});

// From a program's start, an error also allows for a phase in the longest gap between turns, which is up to the scheduler.
test('in a steady state, errors are no wider than sampling explains', needsBreakpoints, async () => {
  const job = background([counted, 'wide', '20000000000']);
  try {
    const result = count(new Session(), ['-f', 'wide', '-p', `${job.child.pid}`, '--budget', '80000', '--duration', '60']);
    assert.deepEqual([result.exact, result.window.end], [false, 'budget']);
    assert.ok(result.blocks.some((block) => block.error > 0));
    // The width is itself estimated, from the spread of a few turns.
    for (const block of result.blocks) assertWithinError(block.error, 0, samplingError(result, block.count / result.entries), `at ${block.offset}`);
  } finally {
    job.child.kill();
    await job.ended;
  }
});

test('frames that leave by longjmp are noticed', needsBreakpoints, () => {
  const result = countCase(new Session(), 'leaky', 'leaky 500');
  assert.deepEqual([result.exact, result.entries], [false, 500]);
  assert.match(result.caveat, /flow is not conserved, by 50/);
});

test('code that is overwritten is noticed, and not counted from then on', needsBreakpoints, async () => {
  const result = await countUntilDone(new Session(), ['-f', 'diamond', '--', counted, 'replaced', '400']);
  assert.equal(result.window.end, 'replaced');
  assert.match(result.caveat, /the code was replaced/);
  assert.ok(result.entries <= 400);
});

test('a running process is counted on all its threads, and left running', needsBreakpoints, async () => {
  const server = background([counted, 'server', '0']);
  try {
    await server.says(/ready/);
    for (const named of [['-f', 'nest'], []]) {
      const result = count(new Session(), [...named, '-p', `${server.child.pid}`, '--budget', '20000']);
      assert.deepEqual([result.function, result.exact, result.window.threads], ['nest', true, 2]);
      assertConserved(result);
      assert.deepEqual(result.loops.map((loop) => loop.trips), [10, 7]);
    }
  } finally {
    server.child.stdin.end();
  }
  assert.equal(await server.ended, 0);
});

test("the result follows the command's output, in each format", needsBreakpoints, () => {
  const shown = (format) => new Session().run(['count', '-f', 'diamond', '--format', format, counted, 'diamond', '4']).stdout;
  assert.match(shown('text'), /^25\ndiamond {2}native.*\n\nexact +4 entries/);
  assert.match(shown('markdown'), /^25\n### .*diamond[^]*\*\*exact:\*\* 4 entries/);
  assert.match(shown('html'), /^25\n<!doctype html>/i);
});

test('only as many breakpoints are used as the machine has to give', needsBreakpoints, () => {
  const [all, two] = [{}, { without: 'slots' }].map((options) => countCase(new Session(options), 'diamond', 'diamond 400'));
  assert.deepEqual([all.exact, two.exact], [true, true]);
  assert.deepEqual(two.blocks, all.blocks);
});

test('without breakpoints the command still runs, and its samples are kept', () => {
  const session = new Session({ without: 'perf' });
  const { status, stdout, stderr } = session.run(['count', '-f', 'nest', '--', counted, 'nest', '3000000']);
  assert.deepEqual([status, stdout], [2, outputOf('nest 3000000')]);
  assert.match(stderr, /^jitscope: hardware breakpoints are unavailable: .*the samples are in jitscope.profile\n$/);
  assert.ok(session.samplesOf('nest') > 0);
});

test('a name that matches nothing is told the nearest, and the samples are kept', needsBreakpoints, () => {
  const session = new Session();
  const { status, stdout, stderr } = session.run(['count', '-f', 'nezt', '--', counted, 'nest', '3000000']);
  assert.deepEqual([status, stdout], [2, outputOf('nest 3000000')]);
  assert.match(stderr, /no function matches 'nezt'; the nearest: nest/);
  assert.ok(session.samplesOf('nest') > 0);
});

test('bad usage gets one line', () => {
  const cwd = scratch();
  refuses(['count'], /nothing to count/, { cwd });
  refuses(['count', '-p', '1', '--', 'true'], /not both/, { cwd });
  refuses(['count', '--budget', '0', '--', 'true'], /budget/, { cwd });
  refuses(['count', '-f', 'f', '--', 'no-such-command'], /command not found/, { cwd });
  refuses(['count', '--report', 'missing/r.txt', '--', 'echo', 'ran'], /missing/, { cwd });
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test('time per iteration is that of the code when it is left alone', needsBreakpoints, async () => {
  const calls = 10_000_000;
  const seconds = execFileSync('bash', ['-c', 'LC_ALL=C TIMEFORMAT=%U; { time "$@" >/dev/null; } 2>&1', '-', counted, 'nest', `${calls}`]);
  const alone = (1e9 * parseFloat(seconds)) / (10 * calls);
  const job = background([counted, 'nest', '2000000000']);
  try {
    // An unsteady machine leaves it unknown.
    let ns = null;
    for (let tries = 0; ns === null && tries < 5; tries++)
      ns = count(new Session(), ['-p', `${job.child.pid}`, '--budget', '3000']).loops[0].ns_per_iteration;
    assert.ok(ns > alone / 3 && ns < 3 * alone, `${ns} ns, but ${alone} alone`);
  } finally {
    job.child.kill();
    await job.ended;
  }
});

test('hits that could not be read in time end the window, and what came before stays exact', needsBreakpoints, async () => {
  const session = new Session();
  const flags = ['-f', 'nest', '--format', 'json', '--budget', '100000000'];
  const job = background([...session.prefix, 'count', ...flags, '--', counted, 'stalling', '1500'], { cwd: session.cwd });
  assert.equal(await job.ended, 0, job.stderr);
  const result = JSON.parse(job.stdout.replace(/^\d+\n/, ''));
  assert.deepEqual([result.window.end, result.exact, ...result.loops.map((loop) => loop.trips)], ['hits-lost', true, 10, 7]);
  assert.ok(result.entries < 1500);
  assertConserved(result);
});

test('Ctrl-C ends the window and the command, and keeps the counts', needsBreakpoints, async () => {
  const session = new Session();
  const job = background([...session.prefix, 'count', '-f', 'diamond', '--', counted, 'waiting', '40'], { cwd: session.cwd });
  await job.says(/ready/);
  job.child.kill('SIGINT');
  assert.equal(await job.ended, 0, job.stderr);
  assert.match(job.stdout, /exact +40 entries/);
  assert.equal(json(['annotate', session.profile, '-f', 'diamond']).counts.entries, 40);
});

test('a part of two names is refused, if neither runs for long', needsBreakpoints, () => {
  const { status, stderr } = new Session().run(['count', '-f', 'iamon', '--', counted, 'diamond', '4']);
  assert.equal(status, 2);
  assert.match(stderr, /\d native functions match 'iamon'/);
});

test('C++ without PIE: a mangled name with a cold part, exceptions, and a table of addresses', { skip: needsBreakpoints.skip || needsProgram('c++').skip }, () => {
  const session = new Session();
  const built = path.join(session.root, 'throwing');
  execFileSync('c++', ['-O2', '-no-pie', '-fno-pie', workload('cpp/throwing.cpp'), '-o', built]);
  const of = (name) => count(session, ['-f', name, '--mode', 'full', '--', built]);
  const [pick, check, retry] = ['pick', 'checks::check', 'checks::retry'].map(of);
  assert.deepEqual([pick.exact, pick.entries, countsOf(pick.blocks).filter((n) => n === 10).length >= 6], [true, 70, true]);
  assert.deepEqual([check.exact, check.entries], [true, 100]);
  assert.deepEqual(countsOf(check.edges.filter((edge) => edge.to === null)), [10, 90]);
  assert.equal(retry.exact, false);
  assert.match(retry.caveat, /flow is not conserved, by 10/);
});

for (const level of ['-O0', '-O1', '-O2']) {
  test(`${level}: with longjmp or a computed goto, a count is right, within its error or unknown`, { skip: needsValgrind.skip || needsProgram('cc').skip }, () => {
    const built = path.join(scratch(), 'escapes');
    execFileSync('cc', [level, workload('c/escapes.c'), '-o', built]);
    for (const name of ['looping', 'branching', 'catching', 'threaded']) {
      const truth = callgrind(name, name, built);
      const result = count(new Session(), ['-f', name, '--', built, name]);
      assert.equal(result.exact, name === 'threaded', name);
      for (const { offset, count: counted, error } of result.blocks)
        assert.ok(counted === null || Math.abs(counted - (truth.get(offset) ?? 0)) <= error, `${name} at ${offset}: ${counted} +-${error}`);
    }
  });
}

test('the page shows the counts and loops that JSON has', { skip: needsBreakpoints.skip || needsBrowser.skip }, async () => {
  const session = new Session();
  const file = path.join(session.cwd, 'counts.html');
  assert.equal(session.run(['count', '-f', 'nest', '--report', file, '--', counted, 'nest', '20']).status, 0);
  const page = await open(file);
  assert.match(await page.text('.facts'), /exact.*20 entries.*10\.0 trips.*7\.0 trips/s);
  const ran = countCase(new Session(), 'nest', 'nest 20').blocks.filter((block) => block.count);
  assert.deepEqual(await page.texts('.rows .row > .number'), ran.map((block) => block.count.toLocaleString('en')));
  await page.press('Enter');
  assert.equal(await page.text('[aria-selected=true] .offset'), '0');
  await page.close();
});
