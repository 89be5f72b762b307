// JDK 17 on arm64.
import assert from 'node:assert/strict';
import test from 'node:test';

import { assertNamesEdits, assertNoChange } from '../support/edits.js';
import { changes, json } from '../support/jitscope.js';
import { javaClasses } from '../support/runtimes.js';
import { assertPaths, assertStacksAreWhole, stacksOf } from '../support/stacks.js';
import { assertWithinError } from '../support/statistics.js';
import { countUntilDone, recordStacks, recordUntilInspected, SAMPLERS, sharedGuest } from './guest.js';

const guest = sharedGuest(() => {
  for (const name of ['java', 'references-java', 'nest-java']) guest.install(javaClasses(name), `${name}.classes`);
});

// With -Xbatch, a method is compiled the same way in every run.
const java = (classes, ...words) => `java -Xbatch -XX:CompileCommand=quiet -cp /opt/test/${classes}.classes ${words.join(' ')}`;
const words = (...flags) => `env WORDS_SECRET=hunter2 ${java('references-java', '-XX:CompileCommand=dontinline,Words::hot', ...flags)}`;
const HOT_IN_C2 = 'Words.hot(java.lang.Object[], Words$Shape[], int[])[C2]';
// A large young generation keeps the collector from moving objects while they are being named.
const recordWords = (sampler, edit) => recordUntilInspected(guest, words('-XX:-TieredCompilation -Xmn300m', `-Dedit=${edit}`, 'Words wait'), HOT_IN_C2, sampler);

for (const sampler of SAMPLERS)
  test(`${sampler}: methods and stubs have names and whole stacks, in prologues too`, async () => {
    const profile = await recordStacks(guest, java('java', "'-XX:CompileCommand=dontinline,*::kept*' Calls 0.8"), sampler);
    assertStacksAreWhole(profile);
    const stacks = stacksOf(profile);
    assertPaths(stacks, /\.kept(Size|Area)$/, /;Calls\.main;Calls\.keptLoop;Calls\$[ABC]\.kept\w+$/);
    assertPaths(stacks, /\.keptStatic$/, /;Calls\.main;Calls\.keptLoop;Calls\.outer;Calls\.inner;Calls\.keptStatic$/);
    assertPaths(stacks, /;Calls\.keptLoop;[^;]*$/, /;(Calls\S+|[vi]table stub|InlineCacheBuffer|.*(Runtime|Interpreter|Blob).*)$/);
    const { instructions } = json(['annotate', profile, '-f', 'Calls.keptLoop']);
    assert.ok(instructions.some((row) => row.target === 'Calls.keptStatic'));
    assert.deepEqual(instructions.filter(({ text }) => /^ldr +x8, 0x/.test(text)), [], 'trampolines are not code');
  });

test('code refers to things by name, and a diff tells edits from moved objects', async () => {
  const base = await recordWords('perf', 'none');
  const { instructions } = json(['annotate', base, '-f', 'Words.hot']);
  const names = new Set(instructions.flatMap(({ references }) => references.map(({ kind, name }) => `${kind} ${name}`)));
  const wanted = ['class Words$Circle', 'string apple', 'static Words.hits', 'method Words$Shape.area', 'field Words.mixed', 'runtime thread._tlab._top'];
  assert.deepEqual(wanted.filter((name) => !names.has(name)), [], [...names].join('; '));
  assert.ok(instructions.some((row) => row.role === 'bounds-check' && row.guard_reason === 'range_check'));

  assertNoChange(base, await recordWords('ptrace', 'none'), 'Words.hot');
  const edits = [['Circle', 'Square'], ['apple', 'pear'], ['hits', 'misses'], ['area', 'girth']];
  assertNamesEdits(base, await recordWords('perf', 'class,string,static,callee'), { 'Words.hot': edits });
});

test('without names, compressed references into two different heaps are no change', async () => {
  // No compilation matches this symbol, so none is inspected.
  const record = (heap) => `JITSCOPE_SAVE_SYMBOL=nothing jitscope record -o ${heap}.profile -- ${words(`-Xmx${heap} -XX:-TieredCompilation Words 0.1`)}`;
  const { file } = await guest.run(`${record('512m')}; ${record('1g')}`);
  const profiles = [file('512m.profile'), file('1g.profile')];
  const HIGH_HALF = /mov +x\d+, #0x[89a-f]\w{3}0000\b/;
  const [small, large] = profiles.map((profile) => {
    const { compilation, instructions } = json(['annotate', profile, '-f', 'Words.hot']);
    assert.equal(compilation.inspected, false);
    return instructions.find(({ text }) => HIGH_HALF.test(text)).text;
  });
  assert.notEqual(small, large);
  const changed = changes(json(['diff', ...profiles, '-f', 'Words.hot']).functions[0]);
  assert.deepEqual(changed.filter((row) => HIGH_HALF.test(JSON.stringify(row))), []);
});

test('count waits for C2, and finds the trips', async () => {
  const flags = '-XX:-TieredCompilation -XX:LoopMaxUnroll=1 -XX:-Inline -XX:-PartialPeelLoop';
  const { compilation, loops } = await countUntilDone(guest, 'Nests.plain', java('nest-java', flags, 'Nests plain 10 64'));
  assert.match(compilation.tier, /^C2/);
  const inner = loops.reduce((a, b) => (b.iterations > a.iterations ? b : a));
  // One iteration may be peeled off.
  assertWithinError(inner.trips, 63.5, inner.trips_error + 0.5, JSON.stringify(loops));
});
