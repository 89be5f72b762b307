// The names that a running Node gives to what its code refers to.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { compareWithV8 } from '../../../bench/v8-references.js';
import { assertNamesEdits, assertNoChange } from '../../support/edits.js';
import { binary, json, ok, scratch } from '../../support/jitscope.js';
import { hasWorked } from '../../support/recorder.js';
import { needs, needsAll, needsX86, toolsDir } from '../../support/runtimes.js';
import { BASE_WORDS, OTHER_WORDS, wordsProgram } from '../../support/v8_words.js';

const SECRET = 'hunter2xyzzy';
const NATIVES = '--allow-natives-syntax';
const env = { ...process.env, SECRET };

const LIBRARY = `export let theirs = 1;
export class Box {
  #value = 1;
  get() { return this.#value; }
}`;
const MODULE = `import { Worker, isMainThread } from 'node:worker_threads';
import { Box, theirs } from './library.mjs';
export let early = 0, mine = 0;
let local = 0;
function hot(box) {
  for (let i = 0; i < 200; i++) mine = local = theirs + box.get() + i;
}
if (isMainThread) new Worker(new URL(import.meta.url));
else {
  const box = new Box(), call = new Proxy(hot, {});
  %PrepareFunctionForOptimization(hot);
  %PrepareFunctionForOptimization(box.get);
  hot(box);
  %OptimizeFunctionOnNextCall(hot);
  for (const start = process.cpuUsage(); process.cpuUsage(start).user < 200000; ) for (let i = 0; i < 1000; i++) call(box);
  setTimeout(() => {}, 2500);
}`;

// The loop is entered by OSR. Its call moves `point` to the stack, and V8 does not check the shape again.
const SPILLING = `class Point { constructor() { this.before = 1; this.after = 2; } }
const points = [new Point(), new Point()];
function remote() { return 1; }
%NeverOptimizeFunction(remote);
function hot() {
  let sum = 0;
  for (let i = 0; i < 5e7; i++) {
    const point = points[i & 1];
    sum = (sum + point.before + remote() + point.after) | 0;
  }
}
hot();
setTimeout(() => {}, 1500);`;

function writeProgram(text) {
  const script = path.join(scratch(), 'words.js');
  fs.writeFileSync(script, text);
  return script;
}

async function recordWords(node, words) {
  const script = writeProgram(wordsProgram(words));
  const profile = `${script}.profile`;
  const [status] = await once(spawn(binary, ['record', '-o', profile, '--', node, NATIVES, script], { env, stdio: 'ignore' }), 'exit');
  assert.equal(status, 0);
  return profile;
}

function optimised(profile) {
  const { compilations } = json(['annotate', profile, '-f', 'hot', '--compilation', 'all']);
  return compilations.findLast(({ compilation }) => compilation.tier === 'TurboFan');
}

function assertNames({ instructions }, { shape, text, global, object, callee }) {
  const names = instructions.flatMap(({ references }) => references.map(({ kind, name }) => `${kind} ${name}`));
  for (const name of [
    `class ${shape} {r, x, tag}`,
    `field ${shape}.r`,
    `field ${shape}.tag`,
    'field Array.length',
    'class Object {?, size}',
    `string ${text}`,
    `static ${global}`,
    `static ${object}: Map`,
    'static SECRET: String',
    'static calls',
    `method ${callee}`,
    'runtime StackGuard::address_of_jslimit()',
  ])
    assert.ok(names.includes(name), `${name} is not among ${[...new Set(names)].join('; ')}`);
}

function assertCallsAndGuards({ instructions, loops }) {
  const targets = instructions.filter(({ text }) => text.startsWith('call')).map(({ target }) => target);
  assert.ok(targets.includes('remote') && targets.includes('Runtime::StackGuardWithGap'), targets.join());
  assert.deepEqual(
    targets.filter((target) => !target || target.includes('CEntry')),
    [],
  );
  const overflows = instructions.filter(({ text }) => text.startsWith('jo '));
  assert.deepEqual(new Set(overflows.map((row) => `${row.role}: ${row.guard_reason}`)), new Set(['overflow-check: overflow']));
  assert.ok(instructions.some((row) => row.role === 'bounds-check' && row.guard_reason === 'out of bounds' && /^jae /.test(row.text)));
  assert.ok(instructions.some((row) => row.role === 'type-check' && row.guard_reason === 'wrong map' && /^jne /.test(row.text)));
  for (const role of ['type-check', 'bounds-check', 'overflow-check', 'write-barrier', 'safepoint']) assert.ok(loops[0].roles[role] > 0, role);
}

for (const [version, node] of [
  [20, process.execPath],
  ...[22, 24, 26].map((major) => [major, path.join(toolsDir, `node${major}/bin/node`)]),
]) {
  const available = needsAll(needsX86, needs(fs.existsSync(node), `Node ${version}`));

  test(`Node ${version}: code is shown and compared in the program's words`, available, async (t) => {
    const [base, again, other] = await Promise.all([BASE_WORDS, BASE_WORDS, OTHER_WORDS].map((words) => recordWords(node, words)));
    const shown = optimised(base);
    await t.test('references', () => {
      assertNames(shown, BASE_WORDS);
      assertNames(optimised(other), OTHER_WORDS);
    });
    await t.test('calls, guards and roles', () => assertCallsAndGuards(shown));
    await t.test('inlined functions', () => {
      const { source } = shown.instructions.find(({ text }) => text.startsWith('imul'));
      assert.deepEqual(
        source.map((frame) => `${frame.function} ${path.basename(frame.file)}:${frame.line}`),
        ['area words.js:4', 'hot words.js:19'],
      );
    });
    await t.test('a secret that the compiler folded in, as a string and as a key, is not saved', () => {
      assert.ok(!fs.readFileSync(base).includes(SECRET));
      assert.ok(!ok(['annotate', base, '-f', 'hot', '--compilation', 'all', '--format', 'json']).stdout.includes(SECRET));
    });
    await t.test('diff names every edit, and finds none between two runs', () => {
      assertNoChange(base, again, 'hot');
      const words = ['shape', 'text', 'global', 'object', 'callee'].map((word) => [BASE_WORDS[word], OTHER_WORDS[word]]);
      // Newer V8 adds large integers shifted left by 11 bits, so that an overflow shows.
      const numbers = [BASE_WORDS, OTHER_WORDS].map(({ large }) => String(large * (version >= 26 ? 2 ** 11 : 1)));
      assertNamesEdits(base, other, { hot: [...words, numbers] });
      assert.match(ok(['diff', base, other, '-f', 'hot']).stdout, /^ *24 became -48$/m);
      assert.ok(shown.instructions.some(({ constant }) => constant === 'small integer 24'));
    });
  });

  test(`Node ${version}: a worker's module variables, private fields and code from another file`, available, () => {
    const directory = scratch();
    const [main, library, profile] = ['main.mjs', 'library.mjs', 'profile'].map((name) => path.join(directory, name));
    fs.writeFileSync(library, LIBRARY);
    fs.writeFileSync(main, MODULE);
    ok(['record', '-o', profile, '--', node, NATIVES, main]);
    const { instructions } = optimised(profile);
    const statics = instructions.flatMap(({ references }) => references.filter(({ kind }) => kind === 'static').map(({ name }) => name));
    assert.deepEqual(new Set(statics), new Set(['theirs', 'mine', 'local']));
    const { source } = instructions.find(({ references }) => references.some(({ name }) => name === 'Box.#value'));
    assert.deepEqual(
      source.map((frame) => `${frame.function} ${path.basename(frame.file)}:${frame.line}`),
      ['get library.mjs:4', 'hot main.mjs:6'],
    );
  });

  test(`Node ${version}: OSR code has spills, and a shape is known after one`, available, () => {
    const script = writeProgram(SPILLING);
    ok(['record', '-o', `${script}.profile`, '--', node, NATIVES, '--no-maglev', '--no-concurrent-osr', script]);
    const { instructions, loops } = json(['annotate', `${script}.profile`, '-f', 'hot']);
    const fields = instructions.flatMap(({ references }) => references.map(({ name }) => name)).filter((name) => name.startsWith('Point.'));
    assert.deepEqual(new Set(fields), new Set(['Point.before', 'Point.after']));
    assert.ok(loops[0].roles.spill >= 2);
  });

  test(`Node ${version}: -p gives names too`, available, async () => {
    const script = writeProgram(wordsProgram(BASE_WORDS, 60));
    const cwd = path.dirname(script);
    const target = spawn(node, [NATIVES, '--perf-prof', script], { env, cwd });
    try {
      await once(target.stdout, 'data');
      const recorder = spawn(binary, ['record', '-p', String(target.pid)], { cwd, stdio: 'ignore' });
      await hasWorked(target.pid, 1.5);
      recorder.kill('SIGINT');
      assert.deepEqual(await once(recorder, 'exit'), [0, null]);
    } finally {
      target.kill();
    }
    assertNames(optimised(path.join(cwd, 'jitscope.profile')), BASE_WORDS);
  });

  test(`Node ${version}: the names agree with --print-opt-code`, available, () => {
    process.env.SECRET = SECRET;
    const { topics, compilations } = compareWithV8(binary, [node, NATIVES, writeProgram(wordsProgram(BASE_WORDS))], 1);
    assert.deepEqual(compilations, { sampled: 1, inspected: 1 });
    for (const topic of ['shapes', 'strings', 'functions', 'other objects', 'roots', 'isolate fields', 'deopt reasons', 'source positions'])
      assert.deepEqual([topic, topics[topic].wrong, topics[topic].missed], [topic, [], []]);
  });
}
