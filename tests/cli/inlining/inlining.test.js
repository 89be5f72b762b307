// The runtimes' logs, made up so that the right answer is known, alone and joined to a profile.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import * as logs from '../../support/jit_logs.js';
import { buildDir, json, ok, refuses, scratch, sum } from '../../support/jitscope.js';
import { Jitdump, PerfData, SAMPLE, saveRecording } from '../../support/recordings.js';
import { needsX86 } from '../../support/runtimes.js';

const { counters, HASH, v8 } = logs;

function saved(files) {
  const directory = scratch();
  return Object.entries(files).map(([name, content]) => {
    fs.writeFileSync(path.join(directory, name), content);
    return path.join(directory, name);
  });
}

const read = (input, ...options) => json(['inlining', '-', ...options], { input });
const columns = ({ failures }, ...keys) => failures.map((failure) => keys.map((key) => failure[key]));
const ends = ({ recompiled }) => recompiled[0].compilations.map((c) => [c.tier, c.end_reason, c.end_place]);

test('.NET: each thread has its own compilation; superseded code and throws come last', () => {
  const result = read(logs.nettrace().bytes());
  assert.deepEqual(columns(result, 'compilation', 'tier', 'callee', 'static', 'demoted'), [
    ['A::Other', 'OptimizedTier1', 'A::Big', 2, null],
    ['A::Run', 'OptimizedTier1', 'A::Größe𝒳', 1, null],
    ['A::Run', 'OptimizedTier1OSR', 'A::Big', 1, 'superseded'],
    ['A::Run', 'OptimizedTier1', 'A::Fail', 1, 'throws'],
  ]);
  const [{ first_reason: first, site, dynamic, samples }] = result.failures;
  assert.deepEqual([first, site, dynamic, samples], ['too many il bytes', null, null, null]);
  assert.deepEqual(ends(result), [['OptimizedTier1OSR', 'replaced by OptimizedTier1', null], ['OptimizedTier1', null, null]]);
  assert.deepEqual(result.warnings, []);
});

test('.NET: a cut, lost events and a later format are told of', () => {
  const whole = logs.nettrace().bytes();
  const cut = read(whole.subarray(0, whole.length - 400));
  assert.match(cut.warnings.join(), /byte \d+: is cut short/);
  assert.ok(cut.failures.length >= 2);
  assert.match(read(logs.nettrace().drop(3).start(9, 'A::B').bytes()).warnings.join(), /dropped 3 events/);
  refuses(['inlining', '-'], /header is cut short/, { input: whole.subarray(0, 60) });
  refuses(['inlining', '-'], /is nettrace version 7/, { input: 'Nettrace\0\0\0\0\x07\0\0\0' });
});

const HOTSPOT_FAILURES = [
  ['app.A.run', 'C2', 'app.A.run', 'app.A.big', 9, 'hot method too big'],
  ['app.A.run', 'C2', 'app.A.wrap', 'app.A.<init>', 1, 'executed < MinInliningThreshold times'],
  ['app.A.run', 'C2', 'app.A.wrap', 'app.A.big', 5, 'too big'],
];
const sites = (result) => columns(result, 'compilation', 'tier', 'caller', 'callee', 'site', 'reason');

test('HotSpot: nested and late inlining, and why each compilation ended', () => {
  const result = read(logs.hotspotLog);
  assert.deepEqual(sites(result), HOTSPOT_FAILURES);
  assert.deepEqual(ends(result), [['C1', 'replaced by C2', null], ['C2', 'deoptimised: unstable_if', 'app.A.wrap@4']]);
  assert.deepEqual(result.warnings, []);
});

test('HotSpot: code that JDK 25 ends for newer code was not deoptimised', () => {
  for (const reason of ['not used', 'OSR invalidation of lower level', 'JVMCI replaced with new code']) {
    const log = logs.hotspotLog.replace('<make_not_entrant thread=\'8\'', `$& reason='${reason}'`);
    assert.deepEqual(ends(read(log))[0], ['C1', 'replaced by C2', null]);
  }
});

test('HotSpot: a killed JVM\'s thread files are found, and count once if named too', () => {
  const [main, thread] = saved({ 'main.xml': `${logs.hotspotHead}<nmethod compile_id='3' comp`, 'hs_c8_pid7.log': logs.hotspotTasks });
  for (const inputs of [[main], [main, thread], [thread, main], [thread]]) {
    const result = json(['inlining', ...inputs]);
    assert.deepEqual(sites(result), HOTSPOT_FAILURES);
    assert.equal(sum(result.failures, (failure) => failure.static), 3);
    assert.equal(result.warnings.length, inputs.includes(main) ? 1 : 0);
  }
  fs.writeFileSync(thread, logs.hotspotTasks.replace('process=\'7\'', 'process=\'70\''));
  assert.match(json(['inlining', main]).warnings.join(), /cut short.*hs_c8_pid7.log, which is gone/);
});

test('HotSpot: damage costs only the rest of its compilation', () => {
  const damaged = logs.hotspotTasks.replace('<bc code=\'184\' bci=\'9\'/>', '<bc code=').replace('compile_id=\'2\'', 'compile_id=\'5\'');
  const result = read(damaged + logs.hotspotTasks);
  assert.deepEqual(columns(result, 'compile_id').flat().sort(), [2, 2, 2, 5]);
  assert.match(result.warnings.join(), /line 1[67]: damaged XML/);
});

test('HotSpot: entities neither reach outside the file nor blow up', () => {
  const [secret] = saved({ secret: 'SECRET' });
  const laughs = Array.from({ length: 30 }, (_, i) => `<!ENTITY e${i + 1} "&e${i};&e${i};">`).join('');
  for (const entities of [`<!ENTITY e30 SYSTEM "file://${secret}">`, `<!ENTITY e0 "SECRET">${laughs}`]) {
    const doctype = `<!DOCTYPE hotspot_log [${entities}]>\n`;
    const log = logs.hotspotLog.replace('hot method too big', '&e30;');
    refuses(['inlining', '-'], /line 2: has a DOCTYPE/, { input: log.replace('<hotspot_log', `${doctype}$&`) });
    const inside = read(log.replace('<tty>', `${doctype}$&`));
    assert.doesNotMatch(JSON.stringify(inside), /SECRET/);
    assert.match(inside.warnings.join(), /damaged XML/);
  }
});

test('PrintInlining: calls belong only to a blocking compilation\'s heading', () => {
  const result = read(logs.printInlining);
  assert.deepEqual(sites(result), [
    ['app.A.run', 'C2', 'app.A.wrap', 'app.A.<init>', 2, 'too big'],
    ['app.A.run', 'C2', 'app.A.run', 'app.A.big', 33, 'hot method too big'],
    [null, null, null, 'app.B.late', 8, 'unloaded signature classes'],
  ]);
  assert.match(result.failures[2].doubt, /heading may be another's/);
  assert.deepEqual(sites(read(`12 345A::withoutId (5 bytes)\n${logs.printInlining}`)), sites(result));
});

test('PrintInlining: the end of replaced code does not part a heading from its calls, and may say why', () => {
  const result = read(`  1  4    b  3       A::run (9 bytes)
  2  5    b  4       A::run (9 bytes)
  3  4       3       A::run (9 bytes)   made not entrant: not used
                        @ 1   A::big (501 bytes)   failed to inline: hot method too big
  4  5       4       A::run (9 bytes)   made not entrant: uncommon trap
`);
  assert.deepEqual(sites(result), [['A.run', 'C2', 'A.run', 'A.big', 1, 'hot method too big']]);
  assert.deepEqual(ends(result), [['C1', 'replaced by C2', null], ['C2', 'deoptimised: uncommon trap', null]]);
});

const NESTED = `     37    5    b        app.Ledger::run (71 bytes)
                            @ 1   app.accounts.Ledger::wrap (25 bytes)   inline (hot)
                              @ 2   app.accounts.Ledger::first (9 bytes)   inline (hot)
                                @ 4   app.accounts.Ledger::big (749 bytes)   failed to inline: hot method too big
                            @ 9   app.Shape::area (0 bytes)   failed to inline: virtual call
                            @ 12   app.accounts.Ledger::last (30 bytes)   force inline by annotation
                              @ 7   app.accounts.Ledger::rare (4 bytes)   failed to inline: never executed
`;
const filtered = (text, [program, ...args]) => spawnSync(program, args, { input: text, encoding: 'utf8' }).stdout;

test('PrintInlining: wrapped lines are joined again, and -Xlog reads the same', () => {
  const whole = read(NESTED);
  assert.deepEqual(columns(whole, 'caller').flat().sort(), ['app.Ledger.run', 'app.accounts.Ledger.first', 'app.accounts.Ledger.last']);
  for (const options of ['-w80', '-sw80', '-w72', '-sw72']) {
    const wrapped = filtered(NESTED, ['fold', options]);
    for (const text of [wrapped, wrapped.replaceAll(/ +$/gm, '')]) assert.deepEqual(read(text), whole, text);
  }
  const decorated = NESTED.replace('     37 ', '[0.2s][info][jit,compilation] ').replaceAll(/^(?= )/gm, '[0.21s][debug][jit,inlining   ] ');
  assert.deepEqual(read(decorated), whole);
  const tiered = read('[0.2s][info][jit,compilation]    7    b  3       A::run (9 bytes)\n[0.2s][debug][jit,inlining]     @ 1   A::big (501 bytes)   too big\n');
  assert.deepEqual(columns(tiered, 'compile_id', 'tier', 'caller'), [[7, 'C1', 'A.run']]);
});

test('PrintInlining: a log that went through grep or cut gains no callers and no failures', () => {
  for (const options of [['failed'], ['-n', 'failed'], ['-E', '::run|failed'], ['-v', '::first'], ['-v', '::last']]) {
    const result = read(filtered(NESTED, ['grep', ...options]));
    assert.deepEqual(columns(result, 'compilation', 'caller'), Array(3).fill([null, null]), options.join(' '));
  }
  const cut = read(filtered(NESTED, ['cut', '-c1-77']));
  assert.deepEqual(cut.failures, []);
  assert.match(cut.warnings[0], /skipped \d lines that could not be read as a compilation or a call, the first at line 2/);
});

test('deoptimisations in different processes do not add up', () => {
  const files = Object.fromEntries([7, 8, 9].map((pid) => [pid, logs.hotspotLog.replaceAll('process=\'7\'', `process='${pid}'`)]));
  const [history] = json(['inlining', ...saved(files)]).recompiled;
  assert.deepEqual([history.compilations.length, history.deoptimizations, history.keeps_deoptimizing], [6, 1, false]);
});

test('a long history shows its latest compilations', () => {
  const input = Array.from({ length: 14 }, (_, i) => v8.start('f', 1) + v8.done('f', 1) + v8.bailout('f', 1, i, '0x1')).join('');
  assert.match(ok(['inlining', '-'], { input }).stdout, /2 more compilations\n +3 {2}TurboFan(.*\n)+ +14 {2}TurboFan/);
});

test('V8: both compilers, with places from the log file', () => {
  const result = json(['inlining', ...saved({ trace: logs.v8Trace, 'v8.log': logs.v8Rows })]);
  assert.deepEqual(columns(result, 'tier', 'compilation_index', 'callee', 'reason'), [
    ['TurboFan', 2, '(anonymous)', 'recursive inlining'],
    ['TurboFan', 2, 'big', 'exceeds bytecode limit (reason: 5)'],
    ['Maglev', 1, 'get size', 'direct recursion'],
  ]);
  assert.equal(result.inlined, 2);
  assert.deepEqual(ends(result), [
    ['Maglev', 'replaced by TurboFan', null],
    ['TurboFan', 'deoptimised: wrong map', 'a,b.js:4:52'],
    ['TurboFan', 'deoptimised: code dependencies', null],
  ]);
  assert.equal(ends(read(logs.v8Trace))[1][2], 'bytecode 4');
});

test('V8: refusals for depth, total size and changed feedback are read, and the first two get advice', () => {
  const shared = (name) => `0x20 {0x0991 <SharedFunctionInfo ${name}>}`;
  const { failures } = read([
    v8.start('run', 5, 'MAGLEV'), `  cannot inline ${shared('wide')}: maximum inlined bytecode size\n`, v8.done('run', 5, 'MAGLEV'),
    v8.start('run', 5), `Not considering ${shared('fickle')} for inlining (feedback vector changed)\n`,
    `Not inlining ${shared('deep')} into ${shared('run')} because call has exceeded the maximum depth for function inlining.\n`,
    v8.done('run', 5),
  ].join(''));
  assert.deepEqual(failures.map(({ callee, advice }) => [callee, /allowance/.test(advice)]).sort(), [['deep', true], ['fickle', false], ['wide', true]]);
});

test('V8: overlapping compilations are not guessed at, and a cut is told of', () => {
  const result = read([v8.start('a', 1), v8.start('b', 2), v8.refuse('x'), v8.done('b', 2), v8.refuse('y'), v8.refuse('z').slice(0, -9)].join(''));
  assert.deepEqual(columns(result, 'callee', 'compilation').sort(), [['x', null], ['y', 'a']]);
  assert.match(result.failures.find(({ callee }) => callee === 'x').doubt, /several compilations/);
  assert.match(result.warnings.join(), /line 6: is cut short/);
});

test('V8: three deoptimisations are flagged, but not leaving for OSR', () => {
  const round = (reason) => (_, i) => v8.start('f', 1) + v8.done('f', 1) + v8.bailout('f', 1, i, '0x1', reason);
  const flagged = (count, reason) => read(Array.from({ length: count }, round(reason)).join('')).recompiled[0]?.keeps_deoptimizing;
  assert.deepEqual([flagged(2), flagged(3), flagged(3, 'prepare for on stack replacement (OSR)')], [false, true, undefined]);
});

test('V8: leaving three loops is not flagged, but leaving one again and again is', () => {
  const leave = (offset, i) => [v8.start('f', 1), v8.done('f', 1)].join('').replaceAll('TURBOFAN)', 'TURBOFAN) OSR') +
    v8.bailout('f', 1, i, '0x1').replace('offset 4', `offset ${offset}`);
  const history = (...offsets) => columns({ failures: read(offsets.map(leave).join('')).recompiled }, 'deoptimizations', 'keeps_deoptimizing');
  assert.deepEqual([history(10, 20, 30), history(10, 10, 10, 10)], [[[3, false]], [[4, true]]]);
});

const COUNTED = [
  ['a/B.c()V', 'warm', 'Recursive_Callee', 1, 5_000_000_000],
  [HASH, 'scorching', 'Cold_Call', 2, 40],
  ['a/B.c()V', 'warm', 'Cold_Call', 2, null],
  [null, null, 'calleeHasTooManyBytecodes', 4, null],
  [HASH, 'warm', 'Cold_Call', 3, 900],
];
const counts = (result) => columns(result, 'compilation', 'tier', 'reason', 'static', 'dynamic');

test('counters: leaves are summed, whichever parents are printed', () => {
  const result = read(logs.counterReport);
  assert.deepEqual(counts(result), COUNTED);
  assert.deepEqual([result.ranked_by, result.warnings], ['dynamic', []]);
  const twice = read(`${logs.counterReport}the program's own output\n${logs.counterReport}`);
  assert.deepEqual(counts(twice), COUNTED.map((row) => [...row.slice(0, 3), 2 * row[3], row[4] && 2 * row[4]]));
  assert.match(twice.notes.join(), /sums of 2 runs/);
});

test('counters: old names, also beside new ones; a cut; no heading', () => {
  const mixed = counters('Static', { '/Cold_Call': 5, '/Cold_Call/(f:(x)/y)/hot': 2, '/coldCallee/1': 1 });
  assert.deepEqual(counts(read(mixed)), [['f:(x)/y', 'hot', 'Cold_Call', 2, null], [null, null, 'Cold_Call', 3, null], [null, null, 'coldCallee/1', 1, null]]);
  const cut = read(logs.counterReport.slice(0, logs.counterReport.lastIndexOf('5000000000') + 3));
  assert.match(cut.warnings.join(), /cut short/);
  assert.equal(cut.failures.find(({ reason }) => reason === 'Recursive_Callee').dynamic, null);
  refuses(['inlining', '-'], /line 1: a counter comes before/, { input: mixed.split('==\n')[1] });
});

test('the example JIT\'s report gives back what it counted', needsX86, () => {
  const source = new URL('../../../examples/tiered/sort.tiny', import.meta.url).pathname;
  const { stderr } = spawnSync(path.join(buildDir, 'examples/tiered/tiered'), ['--counters', '*', source], { encoding: 'utf8' });
  const [fixed, run] = stderr.split('== Dynamic').map((section) =>
    new Map([...section.matchAll(/failed\/(\w+\/\(\w+\)\/\w+) +\| +(\d+)/g)].map(([, name, count]) => [name, Number(count)])));
  assert.ok(fixed.size >= 3);
  const expected = [...fixed].map(([name, count]) => [name, count, run.get(name) ?? null]).sort((a, b) => b[2] - a[2]);
  assert.deepEqual(read(stderr).failures.map((f) => [`${f.reason}/(${f.compilation})/${f.tier}`, f.static, f.dynamic]), expected);
});

test('logs read the same as people save and paste them', () => {
  const forms = [
    (text) => text.replaceAll('\n', '\r\n'),
    (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    (text) => `\ufeff$ run it\n\n${text}`,
    (text) => `${'the program says a lot\n'.repeat(5000)}${text}`,
    (text) => text.replaceAll(/^/gm, '    '),
    (text) => `\`\`\`\n${text}\`\`\`\n`,
  ];
  for (const log of [logs.hotspotLog, logs.hotspotTasks, logs.printInlining, logs.v8Trace + logs.v8Rows, logs.counterReport]) {
    const clean = read(log);
    for (const form of forms) {
      const result = read(form(log));
      // A program's own lines among PrintInlining's are counted.
      const warnings = result.warnings.filter((warning) => !/skipped (1 line|5000 lines) .* line 1$/.test(warning));
      assert.deepEqual({ ...result, warnings }, clean, `${form}\n${log.slice(0, 40)}`);
    }
  }
});

test("a program's bytes that are not UTF-8 cost a log nothing, and get one warning", () => {
  for (const log of [logs.printInlining, logs.v8Trace + logs.v8Rows]) {
    const input = Buffer.concat([Buffer.from(`${'chatter\n'.repeat(10000)}caf\xe9\n\xff\n`, 'latin1'), Buffer.from(log)]);
    const { stdout, stderr } = ok(['inlining', '-'], { input });
    assert.equal(stdout, ok(['inlining', '-'], { input: log }).stdout);
    assert.deepEqual(stderr.match(/line \d+: has bytes that are not UTF-8/g), ['line 10001: has bytes that are not UTF-8']);
  }
});

test('filters and groups', () => {
  const input = logs.nettrace().bytes();
  assert.deepEqual(columns(read(input, '--reason', 'TOO MANY'), 'compilation').flat(), ['A::Other', 'A::Run']);
  assert.deepEqual(columns(read(input, '-f', 'other'), 'callee').flat(), ['A::Big']);
  assert.deepEqual(columns(read(input, '-f', 'A::Big'), 'compilation').flat(), ['A::Other', 'A::Run']);
  refuses(['inlining', '-', '-f', 'nothing'], /nothing/, { input });
  assert.deepEqual(read(input, '--by', 'callee').groups[0], { callee: 'A::Big', static: 3, dynamic: null, samples: null, own_samples: null, failures: [0, 2] });
  assert.equal(read(input, '--by', 'compilation').groups.length, 3);
  const sizes = [139, 459].map((size) => v8.refuse(`f${size}`, `big function, size (${size}) >= max-size (100)`)).join('');
  assert.deepEqual(read(sizes, '--by', 'reason').groups.map((group) => [group.reason, group.static]), [['big function, size (N) >= max-size (N)', 2]]);
  const text = ok(['inlining', '-', '--by', 'reason'], { input: logs.counterReport }).stdout;
  assert.match(text, /940 +7 {2}Cold_Call\n(.*\n)*? +40 +2 +in java\/util\/Map.get\(.*, scorching \(2 of 2\)\n/);
});

test('names stay text on a terminal and in Markdown', () => {
  const input = new logs.Nettrace().start(1, 'A::`|<b>').refuse('A::`|<b>', 'A::\x1b[2J', '[x](y) | <i>').load(1, 'A::`|<b>').bytes();
  assert.ok(!ok(['inlining', '-'], { input }).stdout.includes('\x1b'));
  const rows = ok(['inlining', '-', '--format', 'markdown'], { input }).stdout.split('\n').filter((line) => line.startsWith('|'));
  assert.deepEqual(rows.map((row) => row.split(/(?<!\\)\|/).length), [8, 8, 8]);
  assert.doesNotMatch(rows[2], /\[x\]\(y\)|(?<!\\)<i>/);
});

// nop; call A::Größe𝒳; four nops; ret.
const CALLER = Buffer.from([0x90, 0xe8, 0xfa, 0x0f, 0, 0, 0x90, 0x90, 0x90, 0x90, 0xc3]);
const dotnetDump = () => new Jitdump()
  .load({ address: 0x6000, name: 'int32 [a] A::Größe𝒳(int32)[OptimizedTier1]', code: Buffer.from([0xc3]) })
  .load({ address: 0x5000, name: 'int32 [a] A::Run(int32)[OptimizedTier1]', code: CALLER }).bytes();

test('a joined log gives annotate the reason on the call, and IL offsets', () => {
  const [dump, trace] = saved({ 'jit-1.dump': dotnetDump(), trace: logs.nettrace().bytes() });
  const profile = `${dump}.profile`;
  ok(['import', '-o', profile, trace, dump]);
  const { instructions } = json(['annotate', profile, '-f', 'A::Run']);
  assert.deepEqual(instructions.filter((i) => i.not_inlined).map((i) => [i.offset, i.not_inlined]), [[1, 'has exception handling']]);
  assert.match(ok(['annotate', profile, '-f', 'A::Run']).stdout, /call .*IL_0003\n.*not inlined: has exception handling\n.*nop +IL_0007/);
  assert.deepEqual(json(['inlining', profile]).failures, json(['inlining', dump, trace]).failures);
  refuses(['inlining', profile, trace], /has the decisions of these compilations already/);
  refuses(['inlining', trace, trace], /given twice/);
});

test('.NET: overloads keep their own reasons', () => {
  const load = (address, name, code = Buffer.from([0xc3])) => ({ address, name: `int32 [a] A::${name}[OptimizedTier1]`, code });
  const dump = new Jitdump().load(load(0x6000, 'Mix(string,char,uint8,native int)')).load(load(0x7000, 'Mix(valuetype [App]App.Node/Flags[],object)'))
    .load(load(0x5000, 'Run(int32)', Buffer.from([0xe8, 0xfb, 0x0f, 0, 0, 0xe8, 0xf6, 0x1f, 0, 0, 0xc3])));
  const trace = new logs.Nettrace().start(1, 'A::Run').refuse('A::Run', 'A::Mix', 'has exception handling', 'int32  (value class Flags[],class System.Object)')
    .refuse('A::Run', 'A::Mix', 'too many il bytes', 'int32  (class System.String,wchar,unsigned int8,int)')
    // Were either unmatched, it would share its call with this one.
    .refuse('A::Run', 'A::Mix', 'too many locals', 'int32  ()').load(1, 'A::Run', { address: 0x5000 });
  const result = json(['inlining', ...saved({ 'jit-1.dump': dump.bytes(), trace: trace.bytes() })]);
  assert.deepEqual(columns(result, 'offsets', 'reason', 'doubt').sort(), [[[], 'too many locals', null], [[0], 'too many il bytes', null], [[5], 'has exception handling', null]]);
});

// A recording of f(), at 0x10000, which is these instructions, and of the named functions after it.
function recordV8(code, names, stacks) {
  const addresses = Object.fromEntries(['f', ...names].map((name, i) => [name.replace(/^JS:.| .*/g, ''), 0x10000 + 0x1000 * i]));
  const dump = new Jitdump().load({ address: addresses.f, name: 'JS:*f /a.js:1:1', code: Buffer.from(code) });
  names.forEach((name, i) => dump.load({ address: 0x11000 + 0x1000 * i, name, size: 16 }));
  const perf = new PerfData({ events: [{ fields: SAMPLE.IP | SAMPLE.TID | SAMPLE.TIME | SAMPLE.CALLCHAIN }] }).mmap({ address: addresses.f, size: 0x10000 }).announce();
  for (const [count, returnOffset, ...frames] of stacks) {
    const [ip, ...callers] = frames.map((name) => addresses[name] + 8).reverse();
    perf.sample({ count, ip, callers: [...callers, addresses.f + returnOffset] });
  }
  return saveRecording({ perf, dump });
}

test('V8: a constructor is found beneath the stub that calls it', () => {
  const stub = 'Builtin:JSConstructStubGeneric';
  const callRcx = [0xff, 0xd1];
  const input = recordV8([...callRcx, ...callRcx, 0xc3], [stub, 'JS:*Big /a.js:2:1', 'JS:*Other /a.js:3:1', 'JS:*helper /a.js:4:1'],
    [[50, 2, stub, 'Big'], [5, 2, stub], [20, 2, stub, 'Big', 'helper'], [25, 4, stub, 'Other']]);
  const [trace] = saved({ trace: v8.start('f', 1) + v8.refuse('Big') + v8.done('f', 1) });
  const { failures } = json(['inlining', input, trace, '-f', 'f']);
  assert.deepEqual(columns({ failures }, 'callee', 'logged', 'offsets', 'own_samples', 'samples'), [['Big', true, [0], 55, 75], ['Other', false, [2], 25, 25]]);
});

test('V8: compiling a callee is no cost of the call', () => {
  const compiler = 'v8::internal::Runtime_CompileOptimized';
  const input = recordV8([0xff, 0xd1, 0xff, 0xd1, 0xc3], [compiler, 'JS:*rare /a.js:2:1', 'JS:*hot /a.js:3:1'],
    [[2, 2, 'rare'], [70, 2, 'rare', compiler], [28, 4, 'hot']]);
  assert.deepEqual(columns(json(['inlining', input]), 'callee', 'own_samples', 'samples').slice(0, 2), [['hot', 28, 28], ['rare', 2, 72]]);
});

test('a log of another run is not joined', () => {
  const result = json(['inlining', ...saved({ 'jit-1.dump': dotnetDump(), log: logs.hotspotLog })]);
  assert.match(result.warnings.join(), /none of its compilations is in .*is it from the same run/);
  assert.deepEqual(columns(result, 'compilation_index').flat(), [null, null, null]);
});

test('a V8 trace without addresses is joined by order, but only if that leaves no choice', () => {
  const indices = (...scripts) => {
    const dump = new Jitdump();
    scripts.forEach((script, i) => dump.load({ address: 0x1000 * (i + 1), name: `JS:*f /${script}.js:1:1`, size: 16 }));
    const trace = ['x', 'y'].map((callee) => v8.start('f', 1) + v8.refuse(callee) + v8.done('f', 1)).join('');
    return columns(json(['inlining', ...saved({ 'jit-1.dump': dump.bytes(), trace })]), 'callee', 'compilation_index').sort().map(([, index]) => index);
  };
  assert.deepEqual([indices('a', 'a'), indices('a', 'b'), indices('a', 'a', 'a')], [[1, 2], [null, null], [null, null]]);
});

test('a log by itself can be saved and reported', () => {
  for (const log of [logs.nettrace().bytes(), new logs.Nettrace().bytes(), logs.hotspotLog, logs.v8Trace, logs.counterReport]) {
    const profile = path.join(scratch(), 'log.profile');
    ok(['import', '-o', profile, '-'], { input: log });
    assert.deepEqual(json(['inlining', profile]), read(log));
    assert.equal(json(['report', profile]).samples, 0);
  }
});

test('an empty reason is shown in every form', () => {
  const input = new logs.Nettrace().start(1, 'A::Run').refuse('A::Run', 'A::Big', '').load(1, 'A::Run').bytes();
  for (const format of ['text', 'markdown', 'html']) assert.match(ok(['inlining', '-', '--by', 'reason', '--format', format], { input }).stdout, /A::Big/);
});
