// Checks the stacks of real JVMs against JFR, and against the calls that the bytecode has.
// Runs alone: JFR samples from a thread of its own, and gets few samples when the cores are busy.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { attachForWork } from '../../support/attach.js';
import { calls, compilationsOf, jdks } from '../../support/java.js';
import { json, ok, sum, workload } from '../../support/jitscope.js';
import { background, needsPerf, Session } from '../../support/recorder.js';
import { javaClasses } from '../../support/runtimes.js';
import { assertPaths, assertStacksAreWhole, stacksOf } from '../../support/stacks.js';
import { assertShareAtLeast, assertWithinError } from '../../support/statistics.js';

const STRETCH = 5; // In our samples.

const output = (program, args) => execFileSync(program, args, { encoding: 'utf8', maxBuffer: 1 << 29 });
const isMethod = (frame) => /^[\w$.]+\.(<\w+>|[\w$]+)$/.test(frame);
// A class with $$ in its name is made at run time, so javap cannot show it.
const isJavacMethod = (frame) => isMethod(frame) && frame.startsWith('com.sun.tools.javac.') && !frame.includes('$$');
const classOf = (method) => method.slice(0, method.lastIndexOf('.'));
const shortName = (method) => method.slice(method.lastIndexOf('.') + 1);
const samplesIn = (stacks) => sum(stacks, ({ samples }) => samples);

/** For each method of those classes, the short names of the methods that its bytecode invokes. */
function invokedNames(java, classes) {
  const invoked = new Map();
  let holder, names;
  for (const line of output(`${java}p`, ['-J-XX:TieredStopAtLevel=1', '-c', '-p', ...classes]).split('\n')) {
    holder = /^(?:\w+ )*(?:class|interface) ([\w$.]+)/.exec(line)?.[1] ?? holder;
    const declared = line === '  static {};' ? '<clinit>' : /^ {2}\S.*?([\w$.]*)\(/.exec(line.replace(/^ {2}/, '  - '))?.[1];
    if (declared && line[2] !== ' ') {
      const method = `${holder}.${declared === holder ? '<init>' : declared}`;
      names = invoked.get(method) ?? invoked.set(method, new Set()).get(method);
    }
    const callee = /Method (?:.*\.)?"?([\w$<>]+)"?:/.exec(line)?.[1];
    if (callee) names.add(callee);
  }
  return invoked;
}

/** A frame that is skipped or invented leaves a method under a caller that never invokes its name. */
function assertNoFrameIsSkipped(java, stacks) {
  const invoked = invokedNames(java, new Set(stacks.flatMap(({ frames }) => frames.filter(isJavacMethod).map(classOf))));
  const isCall = (caller, callee) => !isJavacMethod(caller) || !isJavacMethod(callee) || invoked.get(caller)?.has(shortName(callee));
  const falseCall = ({ frames }) => frames.slice(1).map((callee, i) => [frames[i], callee]).find((pair) => !isCall(...pair));
  const wrong = stacks.filter(falseCall);
  assertShareAtLeast(samplesIn(stacks) - samplesIn(wrong), samplesIn(stacks), 0.995, `have only true calls: ${wrong.slice(0, 5).map(falseCall).join(' ')}`);
}

/** Our samples as `{ time, frames }`, with the time in ms since 1970 and the innermost frame first. */
function timedSamples(profile) {
  const sinceBoot = Number(output('sqlite3', [profile, 'SELECT start_ns FROM profile'])) / 1e6;
  const start = Date.now() - Number(process.hrtime.bigint()) / 1e6 + sinceBoot;
  const file = `${profile}.json`;
  ok(['export', profile, '--format', 'firefox', '-o', file]);
  return JSON.parse(fs.readFileSync(file, 'utf8')).threads.flatMap(({ samples, stackTable, frameTable, funcTable, stringArray }) =>
    samples.stack.map((leaf, i) => {
      const frames = [];
      for (let at = leaf; at !== null; at = stackTable.prefix[at])
        frames.push(stringArray[funcTable.name[frameTable.func[stackTable.frame[at]]]].split(/[ (]/)[0]);
      return { time: start + samples.time[i], frames };
    }));
}

/**
 * JFR's rate is uneven: it follows the wall clock, and drops the samples whose frames it cannot walk. So it
 * favours some of javac's phases, by up to 8 points. The shares are therefore compared within short
 * stretches of time, which both sides weigh alike (Mantel and Haenszel's weights).
 */
function assertTotalsAgree(ours, theirs) {
  const stretches = [];
  for (let i = 0; i + STRETCH < ours.length; i += STRETCH) {
    const flown = theirs.filter(({ time }) => time >= ours[i].time && time < ours[i + STRETCH].time);
    if (flown.length) stretches.push({ sides: [ours.slice(i, i + STRETCH), flown], weight: 1 / (1 / STRETCH + 1 / flown.length) });
  }
  const weight = sum(stretches, (stretch) => stretch.weight);
  assert.ok(weight >= 50, `${ours.length} and ${theirs.length} samples are too few`);
  const shareIn = (samples, method) => samples.filter(({ frames }) => frames.includes(method)).length / samples.length;
  const totals = new Map();
  for (const { frames } of theirs) for (const method of new Set(frames.filter(isJavacMethod))) totals.set(method, (totals.get(method) ?? 0) + 1);
  const heaviest = [...totals].sort((a, b) => b[1] - a[1]).slice(0, 20);
  assert.equal(heaviest.length, 20);
  for (const [method] of heaviest) {
    const [ourShare, theirShare] = [0, 1].map((side) => sum(stretches, (one) => one.weight * shareIn(one.sides[side], method)) / weight);
    // The added samples keep the error from vanishing for a share near 1.
    const pooled = ((ourShare + theirShare) * 2 * weight + 8) / (4 * weight + 16);
    assertWithinError(ourShare, theirShare, 1.96 * Math.sqrt((pooled * (1 - pooled)) / weight), `in ${method}`);
  }
}

for (const [major, java, available] of jdks) {
  const withPerf = { skip: available.skip || needsPerf.skip };

  test(`JDK ${major}: javac's stacks are whole, skip no frame, and have JFR's totals`, withPerf, () => {
    const session = new Session();
    const flight = path.join(session.root, 'javac.jfr');
    const classes = javaClasses('references-java');
    const sources = fs.readdirSync(workload('java')).map((file) => workload('java', file));
    session.record([
      '-g', '--', java,
      '-XX:FlightRecorderOptions:stackdepth=2048',
      `-XX:StartFlightRecording:settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=1ms,filename=${flight}`,
      '-cp', classes, 'Javac', '8', '-proc:none', '-nowarn', '-d', session.root, ...sources,
    ]);
    assertStacksAreWhole(session.profile);
    const stacks = stacksOf(session.profile);
    assertPaths(stacks, /com\.sun\.tools\.javac\.main\.JavaCompiler\./, /;JavaMain;.*;call_stub;Javac\.main;/);
    const inJavac = stacks.map(({ path: text, samples }) => ({ frames: text.split(';'), samples })).filter(({ frames }) => frames.includes('Javac.main'));
    assertNoFrameIsSkipped(java, inJavac);

    // JFR sees a thread only while it runs Java code, and so not in the JVM's own code.
    const flown = output(java, ['-cp', classes, 'FlightStacks', flight]).split('\n').map((line) => line.split(';'));
    const isInMain = ({ frames }) => frames.includes('Javac.main');
    assertTotalsAgree(
      timedSamples(session.profile).filter((sample) => isInMain(sample) && isMethod(sample.frames[0])),
      flown.map(([time, ...frames]) => ({ time: Number(time), frames })).filter(isInMain),
    );
  });

  test(`JDK ${major}: stacks lead through intrinsics, stubs, barriers, natives and deoptimised frames`, withPerf, () => {
    const session = new Session();
    const collector = major < 25 ? '-XX:+UseG1GC' : '-XX:+UseZGC';
    const kept = ['-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,*::kept*'];
    const { stdout } = session.record(['-g', '-F', '1999', '--', java, collector, '-Xmx200m', '-Xbatch', ...kept, '-cp', javaClasses('java'), 'Frames']);
    assert.equal(stdout, 'done\n');
    const stacks = stacksOf(session.profile);
    for (const part of ['Strings', 'Intrinsics', 'Stores', 'Handles', 'Natives', 'Throws']) {
      assertPaths(stacks, new RegExp(`Frames\\.kept${part}`), new RegExp(`;call_stub;Frames\\.main;Frames\\.kept${part}(;|$)`));
    }
    assertPaths(stacks, /Frames\.keptSpin$/, /;Frames\.main;Frames\.keptDeoptimised;Frames\.inlined;Frames\.keptBreak;Frames\.keptSpin$/);
  });

  test(`JDK ${major}: a method's code is the same with and without -g`, available, () => {
    const [plain, withStacks] = [[], ['-g']].map((options) => {
      const session = new Session();
      session.record([...options, '--', java, '-Xbatch', '-cp', javaClasses('java'), 'Tiers']);
      // Addresses differ from run to run, and so may the value that an entry barrier expects.
      const steady = ({ text }) => text.replace(/0x[0-9a-f]{6,}/g, 'ADDRESS').replace(/^(cmp .*\[r15.*\]),.*/, '$1');
      // The JVM may retire a method, with a jump over its first instruction, before it reports the method.
      return compilationsOf(session, 'Tiers.mix')
        .map(({ instructions }) => instructions.slice(1, instructions.findIndex(({ text }) => text === 'ret') + 1).map(steady));
    });
    assert.ok(plain.length >= 2 && plain.every((rows) => rows.length > 10));
    assert.deepEqual(withStacks, plain);
  });

  test(`JDK ${major}: with -p, compiled and interpreted callers are named`, available, async () => {
    const session = new Session();
    const interpreted = ['main', 'inner'].map((name) => `-XX:CompileCommand=exclude,Calls::${name}`);
    const jvm = background([java, '-XX:+EnableDynamicAgentLoading', '-Xbatch', '-XX:CompileCommand=quiet', ...interpreted, ...calls('wait')]);
    try {
      await jvm.says(/warm/);
      await attachForWork(session, jvm.child.pid, null, ['-g']);
    } finally {
      jvm.child.stdin.end();
    }
    assert.equal(await jvm.ended, 0);
    assertStacksAreWhole(session.profile);
    assertPaths(stacksOf(session.profile), /Calls\.keptStatic$/, /;call_stub;Calls\.main;Calls\.keptLoop;Calls\.outer;Calls\.inner;Calls\.keptStatic$/);
    const lines = json(['report', session.profile, '--by', 'line']).functions.filter((row) => row.function === 'Calls.inner');
    const source = fs.readFileSync(workload('java', 'Calls.java'), 'utf8').split('\n');
    assert.deepEqual(lines.map(({ file, line }) => [file, source[line - 1].includes("inner's call")]), [['Calls.java', true]]);
  });
}
