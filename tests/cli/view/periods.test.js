// Shares are weighted by each sample's period, and belong to one event.
import assert from 'node:assert/strict';
import path from 'node:path';
import { spawnSync } from 'node:child_process';
import { test } from 'node:test';
import { corpus, json, needsCorpus, ok, scratch } from '../../support/jitscope.js';
import { needsBrowser, sharedBrowser, writePage } from '../../support/page.js';
import { read } from '../../support/reading.js';
import { Jitdump, PerfData, saveRecording } from '../../support/recordings.js';
import { needsAll, needsProgram } from '../../support/runtimes.js';

const [MAIN, HEAVY, OFTEN] = [0x10000, 0x20000, 0x30000];
const [NOP, RET, CALL_RAX] = [0x90, 0xc3, [0xff, 0xd0]];
const dump = new Jitdump()
  .load({ address: MAIN, name: 'JS:*main a.js:1:1', code: [...CALL_RAX, ...CALL_RAX, RET] })
  .load({ address: HEAVY, name: 'JS:*heavy a.js:2:1', code: [NOP, NOP, RET] })
  .load({ address: OFTEN, name: 'JS:*often a.js:3:1', code: [NOP, RET] });

// heavy has a fifth of the samples, and nine tenths of the page faults.
const uneven = saveRecording({
  dump,
  perf: new PerfData({ stacks: true, events: [{ config: 2 }] }).announce()
    .sample({ ip: OFTEN, callers: [MAIN + 4], period: 10, count: 16, time: 1e9 })
    .sample({ ip: HEAVY, callers: [MAIN + 2], period: 120, count: 3, time: 2e9 })
    .sample({ ip: HEAVY + 1, callers: [MAIN + 2], period: 1080, time: 2e9 }),
});

function imported(...inputs) {
  const file = path.join(scratch(), 'saved.profile');
  ok(['import', '-o', file, ...inputs]);
  return file;
}

const columns = (rows, ...keys) => rows.map((row) => keys.map((key) => row[key]));

for (const [kind, open] of Object.entries({ recording: () => uneven, 'saved profile': () => imported(uneven) })) {
  test(`functions and instructions of a ${kind} are weighted, and samples stay counts`, () => {
    const input = open();
    assert.deepEqual(columns(read(input).functions, 'name', 'samples', 'percent', 'total_percent'),
      [['heavy', 4, 90, 90], ['often', 16, 10, 10], ['main', 0, 0, 100]]);
    assert.match(ok(['report', input, '--limit', '1']).stdout, /10\.0%/);
    const annotation = json(['annotate', input]);
    assert.equal(annotation.function, 'heavy');
    assert.deepEqual(columns(annotation.instructions, 'samples', 'percent'), [[3, 25], [1, 75], [0, 0]]);
    assert.match(ok(['annotate', input, '-f', 'main']).stdout, /90\.0% of the run beneath/);
  });
}

test('inlining ranks calls by their weight', () => {
  assert.deepEqual(columns(json(['inlining', uneven]).failures, 'callee', 'samples', 'percent'), [['heavy', 4, 90], ['often', 16, 10]]);
  assert.match(ok(['inlining', uneven]).stdout, /90\.0% +4 /);
  assert.match(ok(['inlining', uneven, '--format', 'markdown']).stdout, /4 \(90\.0%\)/);
});

test('diff compares weighted shares', () => {
  const even = saveRecording({ dump, perf: new PerfData().announce().sample({ ip: OFTEN, count: 16 }).sample({ ip: HEAVY, count: 4 }) });
  const heavy = json(['diff', even, uneven]).functions.find(({ name }) => name === 'heavy');
  assert.deepEqual(columns([heavy.base, heavy.new], 'samples', 'percent'), [[4, 20], [4, 90]]);
});

test('folded stacks and Firefox samples are weighted, and add up to the samples', () => {
  assert.deepEqual(ok(['export', uneven, '--format', 'folded']).stdout.trim().split('\n').sort(), ['main;heavy 18', 'main;often 2']);
  const { weight } = JSON.parse(ok(['export', uneven, '--format', 'firefox']).stdout).threads[0].samples;
  assert.deepEqual(weight.sort((a, b) => a - b), [...Array(16).fill(0.125), 1.5, 1.5, 1.5, 13.5]);
});

test('pprof shows weights by default', needsProgram('go'), () => {
  const file = path.join(scratch(), 'export');
  ok(['export', uneven, '--format', 'pprof', '-o', file]);
  const top = spawnSync('go', ['tool', 'pprof', '-symbolize=none', '-top', file], { encoding: 'utf8' }).stdout;
  assert.match(top, /^ +1440 +90\.00% .* heavy$/m);
});

const openPage = sharedBrowser();
test('the page weights its table, flame graph and calls', needsBrowser, async () => {
  const file = writePage(['report', uneven]);
  const table = await openPage(file);
  assert.deepEqual((await table.texts('[data-row="0"] > *')).slice(0, 4), ['90.0%', '90.0%', '4', 'heavy']);
  const flame = await openPage(file, { fragment: '#view=flame' });
  await flame.tab.locator('.frame:text-is("heavy")').hover();
  assert.match(await flame.text('.flame-details'), /90\.0% \(4 samples\)/);
  const calls = await openPage(writePage(['inlining', uneven]));
  assert.deepEqual((await calls.texts('[data-row="0"] > *')).slice(0, 2), ['90.0%', '90.0%']);
});

test('shares agree with perf report where periods vary', needsAll(needsCorpus, needsProgram('perf')), () => {
  const input = corpus('public/quipper/perf.data.raw_callgraph_branch-3.4');
  const { stdout } = spawnSync('perf', ['report', '-i', input, '-f', '--stdio', '--no-children', '--no-branch-stack', '-g', 'none', '--sort', 'dso'], { encoding: 'utf8' });
  const expected = [...stdout.matchAll(/^ +([\d.]+)% +(\S+)/gm)].filter(([, , module]) => !module.startsWith('[')).slice(0, 3);
  assert.equal(expected.length, 3);
  const { functions } = read(input);
  for (const [, percent, module] of expected)
    assert.equal(functions.find((entry) => entry.module?.endsWith(`/${module}`)).percent.toFixed(2), percent, module);
});

test('the first event is shown and the others are named; a saved profile keeps them all', () => {
  const events = [{ name: 'cycles', type: 0 }, { name: 'page-faults', config: 2 }];
  const recording = saveRecording({
    dump, perf: new PerfData({ events }).announce().sample({ ip: OFTEN, event: 1, count: 5 }).sample({ ip: HEAVY, count: 2 }).lost({ count: 7 }),
  });
  for (const input of [recording, imported(recording), imported(recording, '--time', '0,')]) {
    const report = read(input);
    assert.deepEqual(report.counts, { heavy: 2 });
    assert.match(report.stderr, /ranked by cycles; it also has page-faults/);
    assert.deepEqual(read(input, ['--event', 'page-faults']).counts, { often: 5 });
  }
  assert.equal(read(recording).lost, 7);
});

for (const ending of [':ppp/', '/P']) {
  test(`a hybrid processor's two kinds of core make one event, as in cpu_core/cycles${ending}`, () => {
    const events = ['cpu_atom/cycles', 'cpu_core/cycles', 'cpu_core/cycles-t'].map((name) => ({ name: name + ending, type: 0 }));
    const input = saveRecording({
      dump, perf: new PerfData({ events }).announce().sample({ ip: OFTEN }).sample({ ip: HEAVY, event: 1, count: 2 }).sample({ ip: MAIN, event: 2 }),
    });
    for (const args of [[], ['--event', 'cycles']]) assert.deepEqual(read(input, args).counts, { heavy: 2, often: 1 });
    assert.deepEqual(read(input, ['--event', 'cpu_core/cycles/']).counts, { heavy: 2 });
  });
}
