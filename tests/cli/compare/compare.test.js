// Runs alone: compare judges by wall time, and knows fixed-time runs by how steady it is.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json, ok, program, refuses, run, scratch } from '../../support/jitscope.js';

const scored = (...args) => [`'${program('scored')}'`, ...args].join(' ');

/** Prints those values in turn, one per run. */
const printing = (name, format, ...values) =>
  `echo >>${name}; printf '${format}\\n' "$(echo '${values.join(' ')}' | cut -d' ' -f"$(wc -l <${name})")"`;

function compare(args, cwd = scratch()) {
  return json(['compare', '--warmup', '0', ...args], { cwd });
}

test('a slowdown is found, in the function that has it, and the profiles are kept', () => {
  const cwd = scratch();
  // With so many runs, the verdict holds although one of them stalls for a second.
  const result = compare(['--runs', '12', scored('work', 200, 100), scored('work', 200, 500)], cwd);
  assert.equal(result.verdict, 'slower');
  assert.ok(result.cpu_seconds.low_percent > 50);
  const [hottest] = result.functions;
  assert.deepEqual([hottest.name, hottest.verdict, hottest.code_changed], ['varying_part', 'slower', false]);
  assert.ok(hottest.rows.length > 0);
  assert.equal(result.new.profiles.length, 12);
  assert.deepEqual(fs.readdirSync(cwd), ['jitscope.compare']);
  assert.equal(json(['report', result.new.profiles[11]], { cwd }).functions[0].name, 'varying_part');

  compare(['--runs', '2', 'true', 'true'], cwd);
  assert.equal(fs.readdirSync(path.join(cwd, 'jitscope.compare')).filter((name) => !name.endsWith('.old')).length, 4);
  assert.ok(fs.existsSync(path.join(cwd, 'jitscope.compare/new-1.profile.old')));
});

test('the sides take turns, after a warm-up of each', () => {
  const cwd = scratch();
  ok(['compare', '--runs', '4', 'printf b >>order', 'printf n >>order'], { cwd });
  assert.equal(fs.readFileSync(path.join(cwd, 'order'), 'utf8'), 'bn' + 'bnnb' + 'bnnb');
});

test('a score gives the interval that the textbook gives', () => {
  const { verdict, score } = compare(['--runs', '3', '--metric', '([0-9.]+) ops/s',
    printing('a', '%s ops/s', 100, 100, 100), printing('b', '%s ops/s', 200, 210, 190)]);
  assert.equal(verdict, 'faster');
  // Three measures share 5%, so t is 7.649 at two degrees of freedom.
  const logs = [2, 2.1, 1.9].map(Math.log);
  const mean = logs.reduce((a, b) => a + b) / 3;
  const margin = 7.649 * Math.sqrt(logs.reduce((total, x) => total + (x - mean) ** 2, 0) / 2 / 3);
  assert.ok(Math.abs(score.low_percent - 100 * Math.expm1(mean - margin)) < 0.02);
  assert.ok(Math.abs(score.high_percent - 100 * Math.expm1(mean + margin)) < 0.02);
});

test('scores: noise, units, direction and the gate', () => {
  const byScore = (base, other, ...more) => compare(['--runs', '3', '--metric', 'is ([0-9.]+)', ...more, base, other]);
  assert.equal(byScore(printing('a', 'is %s ns', 100, 101, 99), printing('b', 'is %s ns', 101, 100, 99)).verdict, 'no-difference');
  assert.equal(byScore('echo is 900 ns', 'echo is 1.8 us').score.change_percent, 100);
  assert.equal(byScore('echo is 600 ops/s', 'echo is 1.2k ops/s').score.change_percent, 100);
  assert.equal(byScore('echo is 1000 ns', 'echo is 1005 ns').verdict, 'no-difference');
  assert.equal(byScore('echo is 5', 'echo is 9').verdict, 'unknown');
  assert.equal(byScore('echo is 5', 'echo is 9', '--better', 'lower').verdict, 'slower');

  const gate = (...commands) =>
    run(['compare', '--runs', '2', '--metric', 'is ([0-9]+)', '--fail-on', 'slower', ...commands], { cwd: scratch() }).status;
  assert.equal(gate('echo is 5 ms', 'echo is 9 ms'), 1);
  assert.equal(gate('echo is 9 ms', 'echo is 5 ms'), 0);
});

test('runs too noisy to tell get no verdict, and the number of runs that would give one', () => {
  const noisy = ['--runs', '3', '--metric', '([0-9]+) ms', 'echo 100 ms', printing('b', '%s ms', 200, 400, 600)];
  const result = compare(noisy);
  // The logarithms have a mean of 1.290 and a deviation of 0.556. At 1 - 0.05 / 3, t is 4.857 for
  // four pairs and 3.961 for five, so the margin is 1.349 and then 0.984.
  assert.deepEqual([result.verdict, result.too_noisy, result.more_runs], ['unknown', true, 2]);
  assert.deepEqual([result.score.verdict, result.score.more_runs], ['unknown', 2]);
  for (const format of ['text', 'markdown', 'html']) {
    const { stdout } = ok(['compare', '--warmup', '0', '--format', format, ...noisy], { cwd: scratch() });
    assert.match(stdout, /too noisy to tell: score \+263\.4% .* 2 more runs a side would settle it \(--runs 5\)/);
    assert.match(stdout, /noisy \+2\b/);
  }
});

test('a function with too few samples to tell gets no verdict', () => {
  // Chance alone makes the interval of two counts below 10,000 wider than 10% either way.
  const [{ verdict, seconds }] = compare(['--runs', '2', '-f', 'varying_part', scored('work', 100, 100), scored('work', 100, 100)]).functions;
  assert.equal(verdict, 'unknown');
  assert.ok(seconds.too_noisy);
});

test('fixed-time runs get a warning, and their own score decides', () => {
  const blind = compare(['--runs', '4', '--threshold', '5', scored('time', 400, 100), scored('time', 400, 500)]);
  assert.equal(blind.verdict, 'unknown');
  assert.match(blind.warnings[0], /fixed-time.*--metric/);
  assert.ok(blind.functions.every((f) => f.verdict === 'unknown'));
  const commands = [scored('cpu-time', 100, 100), scored('cpu-time', 100, 500)];
  assert.equal(compare(['--runs', '6', '--metric', 'score: (\\d+)', ...commands]).verdict, 'slower');
});

test('one run a side gives no verdict', () => {
  const result = compare(['--runs', '1', 'true', 'sleep 0.2']);
  assert.equal(result.verdict, 'unknown');
  assert.equal(result.wall_seconds.low_percent, null);
});

test('text and Markdown lead with the verdict, and keep commands as text', () => {
  const args = ['compare', '--runs', '2', '--metric', '([0-9]+) ms', 'echo 5 ms', 'echo 10 ms # \x1b[2J</b>'];
  const { stdout } = ok(args, { cwd: scratch() });
  assert.match(stdout, /^slower: score \+100\.0%/);
  assert.ok(!stdout.includes('\x1b'));
  const markdown = ok([...args, '--format', 'markdown'], { cwd: scratch() }).stdout;
  assert.match(markdown, /\| score \| 5 \| 10 \| \+100\.0% \|/);
  assert.ok(!markdown.includes('</b>'));
});

test('a failing command or metric is one line, and leaves nothing', () => {
  const cwd = scratch();
  refuses(['compare', 'true', 'echo out of cheese; exit 7'], /new command .* status 7.*out of cheese/, { cwd });
  refuses(['compare', '--metric', 'score', 'true', 'true'], /base command 'true'.*matches no line/, { cwd });
  refuses(['compare', '--metric', '(', 'true', 'true'], /--metric.*regular expression/, { cwd });
  refuses(['compare', '--keep', 'no/such', 'true', 'true'], /no\/such/, { cwd });
  assert.deepEqual(fs.readdirSync(cwd), []);
});
