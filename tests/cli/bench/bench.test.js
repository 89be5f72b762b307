// `jitscope bench` on a stand-in for the harnesses, whose functions tell what each sample came from.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { binary, json, ok, program, refuses, run, scratch, sum } from '../../support/jitscope.js';
import { needsBrowser, sharedBrowser, writePage } from '../../support/page.js';
import { needsHardware, needsProgram } from '../../support/runtimes.js';
import { assertSampleCount, assertShareAtMost } from '../../support/statistics.js';

const directory = scratch();
const openPage = sharedBrowser();
const assertClose = (value, expected) => assert.ok(Math.abs(value - expected) <= expected * 1e-3, `${value} is not ${expected}`);
const samplesOf = (report, ...names) => sum(report.functions.filter((row) => names.includes(row.name)), (row) => row.samples);

const recordings = {};
function recorded(format) {
  const profile = path.join(directory, `${format}.profile`);
  recordings[format] ??= ok(['bench', '-e', 'cpu-clock', ...(format === 'markers' ? ['-g'] : []), '-o', profile, '--', program('harness'), format]);
  return { profile, ...recordings[format] };
}

for (const format of ['jmh', 'bdn', 'markers'])
  test(`${format}: only the measured iterations are kept, and priced at the harness's figure`, () => {
    const { profile, stdout, stderr } = recorded(format);
    assert.match(stderr, /copy: [\d,]+ ns\/op.*\n.*hash: [\d,]+ ns\/op/);
    const whole = json(['report', profile]);
    assert.deepEqual(whole.benchmarks.map(({ name, forks }) => [name, forks.length]), [['copy', 2], ['hash', 2]]);
    assert.equal(sum(whole.benchmarks, (row) => row.samples), whole.samples);
    assert.equal(whole.functions[0].ns_per_op, null);
    assert.ok(!fs.readFileSync(profile).includes('password'));

    const scores = [...stdout.matchAll(/([\d.]+) ns\/op/g)].map((match) => Number(match[1]));
    for (const [index, [name, other]] of [['copy', 'hash'], ['hash', 'copy']].entries()) {
      const report = json(['report', profile, '--benchmark', name.toUpperCase()]);
      const [benchmark] = report.benchmarks;
      assertShareAtMost(samplesOf(report, 'warm_up', 'set_up', other), report.samples, 0.002, 'from outside the iterations');
      // Four iterations of 80 ms at 3,999 Hz. A busy machine stretches them, and less is then kept.
      assertSampleCount(samplesOf(report, name), [160, 1300]);
      if (format !== 'markers') assertClose(benchmark.ns_per_op, sum(scores.slice(index * 4, index * 4 + 4), (score) => score) / 4);
      assertClose(sum(report.functions, (row) => row.ns_per_op) + benchmark.off_cpu_ns_per_op, benchmark.ns_per_op);
      assertClose(sum(report.functions, (row) => row.extra_ns_per_op), benchmark.extra_ns_per_op);
      const collector = report.functions.find((row) => row.name === 'collect');
      assert.equal(collector.ns_per_op, 0);
      assert.ok(collector.extra_ns_per_op > 0);

      const code = json(['annotate', profile, '--benchmark', name]);
      assert.equal(code.function, name);
      assertClose(sum(code.instructions, (row) => row.ns_per_op), report.functions[0].ns_per_op);
      for (const loop of code.loops) assertClose(loop.ns_per_op, (report.functions[0].ns_per_op * loop.percent) / 100);
    }
  });

test('a busy process beside a harness with markers is left out', needsHardware(fs.existsSync('/proc/self/io'), 'I/O accounting'), () => {
  const profile = path.join(directory, 'neighbour.profile');
  const spin = 'i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done';
  const script = `(while :; do :; done) & sleep 0.5; echo '# jitscope start loop'; sleep 0.1; ${spin}; echo '# jitscope stop 1'; sleep 0.2; kill $!; echo $$`;
  const { stdout } = ok(['bench', '-o', profile, '--', 'sh', '-c', script]);
  assert.deepEqual(json(['report', profile]).threads.map((thread) => thread.pid), [Number(stdout.split('\n')[2])]);
});

test('every format shows the cost', () => {
  const { profile } = recorded('jmh');
  for (const command of ['report', 'annotate'])
    for (const format of ['text', 'markdown']) assert.match(ok([command, profile, '--benchmark', 'copy', '--format', format]).stdout, /ns\/op/);
  assert.match(ok(['report', profile]).stdout, /copy.* ns\/op.*\n.*hash.* ns\/op/);
});

test('folded stacks and Firefox Profiler weigh a million operations', () => {
  const { profile } = recorded('jmh');
  const { benchmarks: [benchmark], functions } = json(['report', profile, '--benchmark', 'copy']);
  const exported = (format) => ok(['export', profile, '--benchmark', 'copy', '--per-op', '--format', format]).stdout;
  const lines = [...exported('folded').matchAll(/^(.*) (\d+)$/gm)];
  const cost = (pattern) => sum(lines.filter(([, stack]) => pattern.test(stack)), ([, , ns]) => ns / 1e6);
  assertClose(cost(/^(?!\[other threads\];)/), benchmark.ns_per_op);
  assertClose(cost(/^\[other threads\];/), benchmark.extra_ns_per_op);
  assertClose(cost(/^copy$/), functions[0].ns_per_op);

  const { threads, meta } = JSON.parse(exported('firefox'));
  assert.ok(threads.every(({ samples }) => samples.weightType === 'tracing-ms'));
  assertClose(sum(threads.flatMap(({ samples }) => samples.weight), (ms) => ms), benchmark.on_cpu_ns_per_op + benchmark.extra_ns_per_op);
  assertClose(parseFloat(meta.extra[0].entries[0].value), benchmark.ns_per_op);
  refuses(['export', profile, '--per-op', '--format', 'folded'], /several benchmarks; pick one with --benchmark/);
});

test("pprof's total is the harness's figure", needsProgram('go'), () => {
  const { profile } = recorded('jmh');
  const file = path.join(directory, 'copy.pb.gz');
  ok(['export', profile, '--benchmark', 'copy', '--per-op', '--format', 'pprof', '-o', file]);
  const [benchmark] = json(['report', profile, '--benchmark', 'copy']).benchmarks;
  const total = (...flags) => Number(execFileSync('go', ['tool', 'pprof', '-top', '-unit=ms', ...flags, file], { encoding: 'utf8' }).match(/of ([\d.]+)ms total/)[1]);
  assertClose(total(), benchmark.ns_per_op);
  assertClose(total('-sample_index=extra_per_million_ops'), benchmark.extra_ns_per_op);
});

test("a call costs all that lies beneath it, and other threads' calls are extra", () => {
  const { profile } = recorded('markers');
  const { functions } = json(['report', profile, '--benchmark', 'copy']);
  const calls = (name) => json(['calls', profile, '--benchmark', 'copy', '-f', name]);
  const copy = calls('copy');
  assertClose(copy.ns_per_op, functions[0].ns_per_op);
  assertClose(copy.total_ns_per_op, copy.ns_per_op + sum(copy.callees, (call) => call.ns_per_op));
  assertClose(sum(copy.callers, (call) => call.ns_per_op), copy.total_ns_per_op);
  const collect = calls('collect');
  assert.equal(collect.total_ns_per_op, 0);
  assertClose(collect.extra_ns_per_op, functions.find((row) => row.name === 'collect').extra_ns_per_op);
  assert.match(ok(['calls', profile, '--benchmark', 'copy']).stdout, /ns\/op with its callees[^]*of run +ns\/op +samples/);
  assert.equal(json(['calls', profile]).ns_per_op, null);
});

test('the page shows the cost of functions, calls and instructions', needsBrowser, async () => {
  const open = (command) => openPage(writePage([command, recorded('markers').profile, '--benchmark', 'hash']));
  const report = await open('report');
  assert.match(await report.text('main'), /hash: [\d,]+ ns\/op.*Selfns\/op/);
  await report.press('c');
  assert.match(await report.text('main'), /[\d,]+ ns\/op with its callees.*Of runns\/opSamples/);
  const code = await open('annotate');
  assert.match(await code.text('.instruction .executions'), /\d/);
});

test('narrowing and merging keep the forks', () => {
  const { profile } = recorded('jmh');
  const [{ forks }] = json(['report', profile]).benchmarks;
  const [one] = json(['report', profile, '--pid', String(forks[1].pid)]).benchmarks;
  assert.deepEqual([one.ns_per_op, one.forks], [forks[1].ns_per_op, [forks[1]]]);
  const merged = path.join(directory, 'merged.profile');
  ok(['import', '-o', merged, profile, recorded('bdn').profile]);
  assert.deepEqual(json(['report', merged]).benchmarks.map((row) => row.forks.length), [4, 4]);
  refuses(['report', profile, '--benchmark', 'sort'], /no benchmark matches 'sort'; it has 'copy', 'hash'/);
});

test('other output is passed on with the exit status, and the whole recording is kept', () => {
  const profile = path.join(directory, 'other.profile');
  const script = String.raw`printf 'a\r\n\000\377b'; echo oops >&2; seq 300000; exit 3`;
  const { status, stdout, stderr } = run(['bench', '-o', profile, '--', 'sh', '-c', script], { encoding: 'latin1' });
  assert.equal(status, 3);
  assert.ok(stdout === spawnSync('sh', ['-c', script], { encoding: 'latin1', maxBuffer: 1 << 24 }).stdout);
  assert.match(stderr, /^oops$/m);
  assert.match(stderr, /whole recording is kept; bench looks for .*JMH.*# jitscope start NAME/);
  assert.deepEqual(json(['report', profile]).benchmarks, []);
  refuses(['report', profile, '--benchmark', 'copy'], /has no benchmarks/);
});

test('a harness learns that its reader has gone', () => {
  const command = `"$0" bench -o "$1" -- yes | head -n 1`;
  assert.equal(spawnSync('sh', ['-c', command, binary, path.join(directory, 'yes.profile')], { encoding: 'utf8', timeout: 60_000 }).stdout, 'y\n');
});

test('a harness on a terminal still has one', needsProgram('script'), () => {
  const command = `stty cols 91 rows 17; '${binary}' bench -o '${directory}/terminal.profile' -- sh -c 'test -t 1 && test -t 2 && stty size <&1'`;
  assert.match(spawnSync('script', ['-qec', command, '/dev/null'], { encoding: 'utf8' }).stdout, /^17 91\r\n/m);
});
