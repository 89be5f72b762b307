// Several events in one recording: one ranks, and the others are columns.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { test } from 'node:test';
import { json, ok, program, refuses, scratch } from '../../support/jitscope.js';
import { needsBrowser, sharedBrowser, writePage } from '../../support/page.js';
import { needsPerf, Session } from '../../support/recorder.js';
import { Jitdump, PerfData, saveRecording } from '../../support/recordings.js';
import { needsAll, needsProgram } from '../../support/runtimes.js';
import { assertShareAtLeast } from '../../support/statistics.js';
import { needsTmux, Viewer } from '../../support/terminal.js';

const [BUSY, FAULTING, COLD] = [0x10000, 0x20000, 0x30000];
const [NOP, RET] = [0x90, 0xc3];
const COLD_FUNCTIONS = 25;
const dump = new Jitdump()
  .load({ address: BUSY, name: 'busy', code: [NOP, NOP, RET] })
  .load({ address: FAULTING, name: 'faulting', code: [...Array(60).fill(NOP), RET] });
for (let i = 0; i < COLD_FUNCTIONS; i++) dump.load({ address: COLD + 16 * i, name: `cold${i}`, code: [RET] });

// `faulting` has no cycles, and nine tenths of the page faults.
function recordingOf(names) {
  const perf = new PerfData({ events: names.map((name) => ({ name, type: 0 })) }).announce();
  const add = (name, sample) => names.includes(name) && perf.sample({ event: names.indexOf(name), time: 1e9, ...sample });
  add('cycles', { ip: BUSY, count: 75 });
  for (let i = 0; i < COLD_FUNCTIONS; i++) add('cycles', { ip: COLD + 16 * i });
  add('cycles', { ip: BUSY, count: 100, time: 3e9 });
  add('page-faults', { ip: BUSY + 1, period: 10, count: 4, time: 3e9 });
  add('page-faults', { ip: FAULTING + 10, period: 90 });
  add('page-faults', { ip: FAULTING + 50, period: 270 });
  add('branch-misses', { ip: BUSY, period: 5 });
  return saveRecording({ dump, perf });
}

const recording = recordingOf(['cycles', 'page-faults']);
const faults = (samples, count, percent) => [{ name: 'page-faults', samples, count, percent }];
const named = ({ functions }, name) => functions.find((row) => row.name === name);
const text = (...args) => ok(args).stdout;

function imported(...args) {
  const file = path.join(scratch(), 'saved.profile');
  ok(['import', '-o', file, ...args]);
  return file;
}

for (const [kind, open] of Object.entries({ recording: () => recording, 'saved profile': () => imported(recording) })) {
  test(`a ${kind} has a column for functions and instructions, also where only that event hit`, () => {
    const input = open();
    const report = json(['report', input]);
    assert.deepEqual([report.samples, report.other_events], [200, faults(6, 400, 100)]);
    assert.deepEqual(report.functions[0].other_events, faults(4, 40, 10));
    const faulting = named(report, 'faulting');
    assert.deepEqual([faulting.samples, faulting.other_events, faulting.compilations[0].other_events], [0, faults(2, 360, 90), faults(2, 360, 90)]);
    const { instructions } = json(['annotate', input, '-f', 'faulting']);
    assert.ok(instructions.every(({ samples }) => samples === 0));
    assert.deepEqual([0, 10, 50].map((index) => instructions[index].other_events), [faults(0, 0, 0), faults(1, 90, 25), faults(1, 270, 75)]);
  });
}

test('text and Markdown list what only a later event hit, past the default limit and outside folds', () => {
  assert.match(text('report', recording), /about 400 page-faults \(6 samples\)[^]*samples page-faults +function[^]* 0 +90\.0% +faulting/);
  assert.doesNotMatch(text('report', recording, '--limit', '20'), /faulting/);
  assert.match(text('report', recording, '--format', 'markdown'), /\| samples \| page-faults \|[^]*\| 0 \| 90\.0% \| `faulting`/);
  for (const format of ['text', 'markdown'])
    assert.match(text('annotate', recording, '-f', 'faulting', '--format', format), /page-faults +at\n[^]* 25\.00 +a +nop[^]*\.\.\. [^]* 75\.00 +32 +nop/);
  for (const args of [['report', recording], ['report', recording, '--by', 'line'], ['annotate', recording], ['diff', recording, recording], ['diff', recording, recording, '-f', 'faulting']])
    for (const line of text(...args, '--width', '40').split('\n')) assert.ok([...line].length <= 40, line);
});

test('--event picks the ranking event, and import keeps only that one', () => {
  const report = json(['report', recording, '--event', 'page-faults']);
  assert.deepEqual(report.functions.slice(0, 2).map((row) => [row.name, row.percent, row.other_events[0].name, row.other_events[0].percent]),
    [['faulting', 90, 'cycles', 0], ['busy', 10, 'cycles', 87.5]]);
  const alone = json(['report', imported(recording, '--event', 'page-faults')]);
  assert.deepEqual([alone.samples, alone.other_events, alone.functions[0].other_events], [6, undefined, undefined]);
  refuses(['report', recording, '--event', 'cache-misses'], /no samples of event 'cache-misses'; it has cycles, page-faults/);
});

test('filters apply to every event', () => {
  const report = json(['report', recording, '--time', '1,']);
  assert.deepEqual(report.functions.map((row) => [row.name, row.samples, row.other_events]), [['busy', 100, faults(4, 40, 100)]]);
});

test('rows by source, line, module and tier have the columns', () => {
  for (const by of ['source', 'line'])
    assert.deepEqual(named(json(['report', recording, '--by', by]), 'faulting').other_events, faults(2, 360, 90));
  for (const by of ['module', 'tier']) assert.deepEqual(json(['report', recording, '--by', by]).functions[0].other_events, faults(6, 400, 100));
  assert.match(text('report', recording, '--by', 'source'), /samples +page-faults +function.*\n.* 175 +10\.0% +busy/);
});

test('code without bytes lists the offsets of every event', () => {
  const perf = new PerfData({ events: [{}, { config: 2 }] }).mmap({ address: BUSY }).sample({ ip: BUSY + 8 }).sample({ ip: BUSY + 4, event: 1, period: 7 });
  const input = saveRecording({ perf, map: `${BUSY.toString(16)} 10 mapped\n` });
  assert.deepEqual(json(['annotate', input]).samples_without_code,
    [{ offset: 4, samples: 0, percent: 0, other_events: faults(1, 7, 100) }, { offset: 8, samples: 1, percent: 100, other_events: faults(0, 0, 0) }]);
  assert.match(text('annotate', input), /page-faults +offset\n +0 +100\.00 +4\n/);
});

test('a page fault has no skid', () => {
  const hasSkid = (event) => json(['annotate', recording, '--event', event]).notes.some((note) => note.kind === 'skid');
  assert.deepEqual([hasSkid('cycles'), hasSkid('page-faults')], [true, false]);
});

test("a diff ranks both sides by the base's event, and pairs the columns by name", () => {
  const other = recordingOf(['branch-misses', 'page-faults', 'cycles']);
  const busy = named(json(['diff', recording, other]), 'busy');
  assert.deepEqual([busy.base.percent, busy.new.percent], [87.5, 87.5]);
  assert.deepEqual(busy.base.other_events, [...faults(4, 40, 10), { name: 'branch-misses', samples: null, count: null, percent: null }]);
  assert.deepEqual(busy.new.other_events, [...faults(4, 40, 10), { name: 'branch-misses', samples: 1, count: 5, percent: 100 }]);
  const { rows } = json(['diff', recording, other, '-f', 'faulting']).functions[0];
  assert.deepEqual([rows[50].base.other_events[0], rows[50].new.other_events[0]], [...faults(1, 270, 75), ...faults(1, 270, 75)]);
  assert.match(text('diff', recording, other), / 90\.0% +\? .* 90\.0% +0\.0% .* faulting +same/);
  assert.match(text('diff', recording, other, '--format', 'markdown'), /\| 90\.0% to 90\.0% \| \? to 0\.0% \| `faulting`/);
  assert.match(text('diff', recording, other, '-f', 'faulting'), / 75\.00 +32 +nop +75\.00 +32 +nop/);
});

test("a hybrid processor's two kinds of core share a column", () => {
  const events = ['cycles', 'cache-misses'].flatMap((name) => ['atom', 'core'].map((core) => ({ name: `cpu_${core}/${name}/u`, type: 0 })));
  const perf = new PerfData({ events }).announce().sample({ ip: BUSY }).sample({ ip: BUSY, event: 1 })
    .sample({ ip: BUSY, event: 2, period: 1 }).sample({ ip: FAULTING, event: 3, period: 3 });
  const [busy] = json(['report', saveRecording({ dump, perf })]).functions;
  assert.deepEqual([busy.samples, busy.other_events], [2, [{ name: 'cache-misses:u', samples: 1, count: 1, percent: 25 }]]);
});

test('the terminal UI has the columns', needsTmux, async (t) => {
  const viewer = new Viewer(t, [recording]);
  await viewer.shows(/samples page-faults +function/, /175 +10\.0% +busy/);
  await viewer.press('End', /^>.* 90\.0% +faulting/);
  await viewer.press('Enter', /page-faults +at/, /75\.00 +32 +nop/);
  await viewer.press('Q');
  await viewer.ends(0, /^(jitscope: .*ranked by cycles.*\n)?$/);
});

const openPage = sharedBrowser();
test('the page has the columns', needsBrowser, async () => {
  const table = await openPage(writePage(['report', recording]));
  assert.deepEqual((await table.texts('[data-row="0"] > *')).slice(0, 4), ['87.5%', '175', '10.0%', 'busy']);
  const listing = await openPage(writePage(['annotate', recording, '-f', 'faulting']));
  assert.deepEqual((await listing.texts('.listing .event')).filter(Boolean), ['page-faults', '25.00', '75.00']);
  const changes = await openPage(writePage(['diff', recording, recording]));
  assert.deepEqual((await changes.texts('[data-row="0"] > *')).slice(3, 6), ['10.0%', '10.0%', 'busy']);
  const rows = await openPage(writePage(['diff', recording, recording, '-f', 'busy']));
  assert.deepEqual((await rows.texts('.diff .event')).filter(Boolean), ['page-faults', 'page-faults', '100.00', '100.00']);
});

for (const options of [['-e', 'cpu-clock:u,page-faults:u'], ['-g', '-e', 'cpu-clock:u', '-e', 'page-faults:u']]) {
  test(`record ${options.join(' ')} gives each event its own samples`, needsPerf, () => {
    const session = new Session();
    session.record([...options, '-F', '3999', '--', program('faults_and_work')]);
    const report = session.report();
    assertShareAtLeast(named(report, 'work').samples, report.samples, 0.5);
    const [most, rest, work] = ['touch_most', 'touch_rest', 'work'].map((name) => named(report, name).other_events[0]);
    assert.equal(most.name, 'page-faults:u');
    // The two take 40,960 faults, the rest of the program a few hundred, and `work` at most two.
    assert.ok(most.percent + rest.percent > 50, `${most.percent}% and ${rest.percent}%`);
    assert.ok(work.samples <= 2, `${work.samples} samples`);
  });
}

test('record refuses an event twice, and more than it can hold', needsPerf, () => {
  const record = (events) => ['record', '-o', path.join(scratch(), 'p'), '-e', events, '--', 'true'];
  refuses(record('cpu-clock,cpu-clock'), /the same event/);
  refuses(record('cpu-clock,'), /unknown event ''/);
  refuses(record('cpu-clock,'.repeat(60)), /-e takes 1 to 8 events/);
});

for (const events of ['cpu-clock:u,page-faults:u', '{cpu-clock:u,page-faults:u}:S']) {
  test(`the columns of ${events} agree with perf report and perf annotate`, needsAll(needsPerf, needsProgram('perf')), () => {
    const cwd = scratch();
    function perf(...args) {
      const { status, stdout, stderr } = spawnSync('perf', args, { cwd, encoding: 'utf8', env: { ...process.env, HOME: cwd } });
      assert.equal(status, 0, stderr);
      return stdout;
    }
    perf('record', '-N', '--no-inherit', '-F', '3999', '-e', events, '--', program('faults_and_work'));
    const input = path.join(cwd, 'perf.data');
    const report = json(['report', input]);
    const rows = [...perf('report', '--stdio', '--group', '--sort', 'sym').matchAll(/([\d.]+)% +([\d.]+)% +\[\.\] (work|touch_most|touch_rest)\b/g)];
    assert.ok(rows.length >= 2);
    const assertClose = (ours, theirs) => assert.ok(Math.abs(ours - Number(theirs)) <= 0.011, `${ours} against ${theirs}`);
    for (const [, clock, pageFaults, name] of rows) {
      // perf weights a leader by its counter, which for a clock runs on in the kernel even with :u.
      if (!events.endsWith(':S')) assertClose(named(report, name).percent, clock);
      assertClose(named(report, name).other_events[0].percent, pageFaults);
    }
    const listing = perf('annotate', '--stdio', '--group', '--no-source', '--percent-type', 'local-period', '-s', 'touch_most');
    const lines = [...listing.matchAll(/^ +[\d.]+ +([\d.]+) +: +[0-9a-f]+: /gm)];
    const { instructions } = json(['annotate', input, '-f', 'touch_most']);
    assert.equal(lines.length, instructions.length);
    lines.forEach(([, percent], index) => assertClose(instructions[index].other_events[0].percent, percent));
  });
}
