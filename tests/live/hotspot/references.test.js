// What a JVM says of its code: the names, reasons and roles in the annotation of Words.hot.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { compareWithAssembly } from '../../../bench/hotspot-references.js';
import { assertNamesEdits, assertNoChange } from '../../support/edits.js';
import { jdks } from '../../support/java.js';
import { json, ok, scratch, workload } from '../../support/jitscope.js';
import { background, Session, until } from '../../support/recorder.js';
import { javaClasses, needsAll, needsX86 } from '../../support/runtimes.js';

const SECRET = 'hunter2-Zq81';
const env = { WORDS_SECRET: SECRET };
// With -Xbatch, these compile a method the same way in every run.
const ONLY_C2 = ['-Xbatch', '-XX:-TieredCompilation', '-XX:CompileCommand=quiet'];
const ONLY_C1 = ['-Xbatch', '-XX:TieredStopAtLevel=3', '-XX:CompileCommand=quiet'];

const words = (java, flags) => [java, ...flags, '-XX:CompileCommand=dontinline,Words::hot', '-cp', javaClasses('references-java'), 'Words', 'wait'];

/**
 * Records until a second inspection of a matching compilation has begun, so that the first is in the profile however
 * loaded the machine is. Then `stop` ends the recording.
 */
async function recordUntilInspected(args, symbol, stop = (job) => job.child.stdin.end()) {
  const [session, saved] = [new Session(), scratch()];
  const job = session.start(args, { env: { ...env, JITSCOPE_SAVE_INSPECTIONS: saved, JITSCOPE_SAVE_SYMBOL: symbol } });
  const inspections = () => fs.readdirSync(saved).flatMap((file) => fs.readFileSync(path.join(saved, file), 'latin1').match(/^code .*\[C[12]\]$/gm) ?? []);
  const isRepeated = () => inspections().filter((line) => line.includes(symbol)).some((line, i, all) => all.indexOf(line) < i);
  const failure = await until(isRepeated, `inspections of ${symbol}`).catch((error) => error);
  stop(job);
  assert.equal(await job.ended, 0, `${job.stdout.slice(-2000)}${job.stderr}`);
  // The report shows whether the method was compiled, sampled and named at all.
  if (failure) assert.fail([failure.message, ...inspections().slice(0, 5), job.stderr, ok(['report', session.profile]).stdout].join('\n'));
  return { profile: session.profile, stdout: job.stdout };
}

const recordWords = async (java, ...flags) => (await recordUntilInspected(['--', ...words(java, flags)], 'Words.hot(')).profile;
const annotate = (profile) => json(['annotate', profile, '-f', 'Words.hot']);
const named = ({ instructions }) => new Set(instructions.flatMap((row) => row.references.map(({ kind, name }) => `${kind} ${name}`)));

const BASE = ['class Words$Circle', 'string apple', 'static Words.hits'];
const EDITED = ['class Words$Square', 'string pear', 'static Words.misses'];
const EDITS = [['Circle', 'Square'], ['apple', 'pear'], ['hits', 'misses'], ['0x7f1234567890', '0x7f1234567ba8'], ['area', 'girth']];
const METADATA = ['class Words$Line', 'method Words$Shape.area', 'field Words.mixed', 'field Words.last', 'runtime thread._tlab._top'];
const OBJECTS = ['class Words', 'static Words.SECRET'];

function assertNames(annotated, present, absent = []) {
  const names = named(annotated);
  assert.deepEqual(present.filter((name) => !names.has(name)), [], [...names].join('\n'));
  assert.deepEqual(absent.filter((name) => names.has(name)), []);
}

function assertKeepsSecret(profile) {
  assert.ok(!fs.readFileSync(profile, 'latin1').includes(SECRET));
  for (const format of ['json', 'text']) {
    assert.ok(!ok(['annotate', profile, '-f', 'Words.hot', '--compilation', 'all', '--format', format]).stdout.includes(SECRET));
  }
}

function assertChecks({ instructions }) {
  const bounds = instructions.filter((row) => row.guard_reason === 'range_check');
  assert.ok(bounds.length >= 2);
  assert.deepEqual(bounds.filter((row) => row.role !== 'bounds-check'), []);
  for (const role of ['write-barrier', 'allocation', 'safepoint', 'frame']) {
    assert.ok(instructions.some((row) => row.role === role), role);
  }
  const mixing = instructions.filter((row) => row.references.some(({ name }) => name === 'Words.mixed'));
  assert.deepEqual(mixing.filter((row) => row.role), []);
}

for (const [major, java, available] of jdks) {
  test(`JDK ${major}: C2's code names what the source does, but not a secret`, available, async () => {
    const profile = await recordWords(java, ...ONLY_C2, '-XX:+UseG1GC');
    const base = annotate(profile);
    assert.equal(base.compilation.level, 4);
    assertNames(base, [...BASE, ...METADATA, ...OBJECTS, 'runtime card table'], EDITED.slice(1));
    assertChecks(base);
    assert.ok(base.instructions.some((row) => row.guard_reason === 'unstable_if' && row.role === null));
    assertKeepsSecret(profile);

    const editedProfile = await recordWords(java, ...ONLY_C2, '-XX:+UseG1GC', '-Dedit=class,string,static,number,callee');
    const edited = annotate(editedProfile);
    assertNames(edited, EDITED, BASE);
    if (edited.arch === 'x86-64') {
      assert.deepEqual(edited.instructions.find((row) => row.text.includes('0x7f1234567ba8')).references, []);
      assertNamesEdits(profile, editedProfile, { 'Words.hot': EDITS });
    }
    assertNoChange(profile, await recordWords(java, ...ONLY_C2, '-XX:+UseG1GC'), 'Words.hot');
  });

  test(`JDK ${major}: a test of an object's class, or an earlier access, names its other fields`, needsAll(available, needsX86), async () => {
    const command = [java, ...ONLY_C2, '-XX:+UseSerialGC', '-XX:CompileCommand=dontinline,Fields::hot', '-cp', javaClasses('references-java'), 'Fields'];
    const { profile } = await recordUntilInspected(['--', ...command], 'Fields.hot(');
    const fields = json(['annotate', profile, '-f', 'Fields.hot', '--tier', 'C2']).instructions.flatMap(({ text, references }) =>
      references.filter(({ kind }) => kind === 'field').map(({ name }) => `${name} ${/\+(0x\w+)\]/.exec(text)[1]}`));
    // Fields follow a header of 12 bytes in the order in which they are declared, with pointers last.
    const expected = ['Cart.items 0xc', 'Cart.tax 0x10', 'Cart.last 0x14', 'Flat.rate 0xc', 'Item.price 0xc', 'Item.name 0x10'];
    assert.deepEqual(new Set(fields), new Set(expected.map((field) => `Fields$${field}`)));
  });

  test(`JDK ${major}: C1's code, with sites that never ran`, needsAll(available, needsX86), async () => {
    const annotated = annotate(await recordWords(java, ...ONLY_C1, '-XX:+UseSerialGC'));
    assert.equal(annotated.compilation.level, 3);
    assertNames(annotated, [...BASE, ...METADATA, ...OBJECTS, 'runtime Words.hot', 'static Words$Late.count', 'method Words.never']);
    assertChecks(annotated);
  });

  test(`JDK ${major}: code that was compiled before attaching`, available, async () => {
    const jvm = background(words(java, [...ONLY_C2, '-XX:+EnableDynamicAgentLoading']), { env: { ...process.env, ...env } });
    try {
      await jvm.says(/warm/);
      const { profile } = await recordUntilInspected(['-p', String(jvm.child.pid)], 'Words.hot(', (job) => job.child.kill('SIGINT'));
      assertNames(annotate(profile), [...BASE, ...METADATA, ...OBJECTS]);
      assertKeepsSecret(profile);
    } finally {
      jvm.child.stdin.end();
    }
    assert.equal(await jvm.ended, 0);
  });

  for (const flag of ['UseZGC', 'UseShenandoahGC', ...(major >= 25 ? ['UseCompactObjectHeaders'] : [])]) {
    test(`JDK ${major}, ${flag}: an object has the right name or none, while a small heap is collected`, available, async () => {
      const annotated = annotate(await recordWords(java, ...ONLY_C2, `-XX:+${flag}`, '-Xmx128m'));
      assertNames(annotated, [BASE[0], ...METADATA.slice(0, 3)]);
      const right = [...BASE, ...METADATA, ...OBJECTS, 'class Words$Square'];
      assert.deepEqual([...named(annotated)].filter((name) => !name.startsWith('runtime ') && !right.includes(name)), []);
    });
  }

  test(`JDK ${major}: the names in javac's parser agree with PrintAssembly`, available, async () => {
    const source = path.join(scratch(), 'Many.java');
    fs.writeFileSync(source, fs.readFileSync(workload('references-java', 'Words.java'), 'utf8').replace(/^import.*/, '').repeat(50));
    const only = ['compileonly', 'print'].map((command) => `-XX:CompileCommand=${command},com.sun.tools.javac.parser.*::*`);
    const javac = ['-cp', javaClasses('references-java'), 'Javac', 'wait', '-proc:none', '--should-stop=ifNoError=PARSE', source];
    const { profile, stdout } = await recordUntilInspected(['--', java, '-XX:CompileCommand=quiet', ...only, ...javac], 'readToken(');
    const { named: right, faults } = compareWithAssembly(profile, stdout, 12);
    assert.deepEqual(faults.filter(({ verdict }) => verdict === 'wrong'), []);
    // Where C1 has put a jump over code that never ran, there is no instruction to name. A few methods can have many such.
    const missed = faults.filter(({ rows }) => rows.some(({ text }) => !text.startsWith('jmp')));
    assert.ok(right >= 20 && right >= 0.95 * (right + missed.length), JSON.stringify({ right, missed }, null, 1));
  });
}
