// Records real JVMs with the agent.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { calls, compilationsOf, hotCallee, jdks, printedCompilations } from '../../support/java.js';
import { binary, json, ok, sum, workload } from '../../support/jitscope.js';
import { assertJitCodeIsNamed, needsPerf, samplers, Session, until } from '../../support/recorder.js';
import { javaClasses } from '../../support/runtimes.js';
import { assertShareAtLeast } from '../../support/statistics.js';

const lineOf = (text) => fs.readFileSync(workload('java/Calls.java'), 'utf8').split('\n').findIndex((line) => line.includes(text)) + 1;

for (const [major, java, available] of jdks) {
  const withPerf = { skip: available.skip || needsPerf.skip };

  test(`JDK ${major}: Tiers has the compilations that the JVM prints, with code and lines`, available, () => {
    const session = new Session();
    const { stdout, stderr } = session.record(['--', java, '-Xbatch', '-XX:+PrintCompilation', '-cp', javaClasses('java'), 'Tiers']);
    assert.match(stdout, /^230603389$/m);
    assert.match(stderr, /^(jitscope: .*\n)+$/);
    for (const [method, line] of [['mix', 2], ['osr', 3]]) {
      const compilations = compilationsOf(session, `Tiers.${method}`);
      const found = compilations.map(({ compilation }) => [compilation.code_index, compilation.tier]);
      assert.deepEqual(found, printedCompilations(stdout, `Tiers::${method}`));
      assert.match(found.join(), method === 'mix' ? /C1.*C2$/ : /C2 OSR/);
      for (const { compilation, instructions, loops } of compilations) {
        assert.ok(loops.length > 0);
        assert.equal(sum(instructions, (row) => row.samples), compilation.samples);
        assert.deepEqual(new Set(instructions.flatMap((row) => row.source ?? []).map((at) => `${at.file}:${at.line}`)), new Set([`Tiers.java:${line}`]));
      }
    }
    assert.match(compilationsOf(session, 'Tiers.osr').at(-1).compilation.symbol, /^long Tiers\.osr\(int\[\], int\)\[C2( OSR)?\]$/);
    assertJitCodeIsNamed(session.report());
    assert.deepEqual(session.files(), ['jitscope.profile']);
    const settings = session.settings();
    assert.match(settings['runtime.java'], new RegExp(`^${major}`));
  });

  test(`JDK ${major}: calls have names, inline chains and time beneath them`, withPerf, () => {
    const session = new Session();
    session.record(['-g', '--', java, '-Xbatch', ...calls(1.5)]);
    const all = compilationsOf(session, 'Calls.keptLoop');
    const { compilation, instructions, loops } = all.findLast((one) => one.compilation.tier === 'C2');
    const call = instructions.find((row) => row.target === 'Calls.keptStatic');
    assert.deepEqual(
      call.source.map((at) => [at.function, at.line, at.bytecode]),
      [['Calls.inner', lineOf("inner's call"), 3], ['Calls.outer', lineOf("outer's call"), 1], ['Calls.keptLoop', lineOf("loop's call"), 11]],
    );
    assert.equal(instructions.find((row) => /^xor.*0x1234567/.test(row.text)).source[0].function, 'Calls.outer');
    const inCallee = session.samplesOf('Calls.keptStatic');
    assertShareAtLeast(Math.min(call.samples_beneath, inCallee), inCallee, 0.65);
    const targets = instructions.map((row) => row.target);
    for (const name of ['Calls$B.keptSize', 'UncommonTrapBlob', 'SafepointBlob']) assert.ok(targets.includes(name), name);
    // A megamorphic call has its declared method's name if it was inspected before it was linked to the stub.
    assert.ok(targets.includes('vtable stub') || targets.includes('Calls$Base.keptSize'));
    assert.equal(sum(instructions, (row) => row.samples), compilation.samples);
    assert.ok(loops[0].guards >= 2);
    assert.ok(all.find((one) => one.compilation.tier === 'C1').loops[0].guards >= 3);
    assert.match(compilationsOf(session, 'Calls.keptStatic')[0].compilation.symbol, /^int Calls\.keptStatic\(int, long\[\]\[\], java\.lang\.String\)\[C1/);
    // The callee's half-built frame must not put a stale caller above it.
    const stacks = ok(['export', session.profile, '--format', 'folded']).stdout;
    assert.doesNotMatch(stacks, /new_array[^;]*;Calls\$/);
  });

  test(`JDK ${major}: code from before the JVM had started is in the order of its compile ids`, available, () => {
    const session = new Session();
    session.record(['-g', '--', `${java}c`, '-version']);
    const compiled = session.report().functions.map(({ compilations }) => compilations.filter(({ tier }) => /^C[12]$/.test(tier)));
    assert.ok(compiled.flat().length > 0);
    for (const compilations of compiled) {
      const ids = compilations.map((compilation) => compilation.code_index);
      assert.deepEqual(ids, [...new Set(ids)].sort((a, b) => a - b), compilations[0]?.symbol);
    }
  });

  test(`JDK ${major}: an interpreted method has its own samples and lines, without -g too`, available, () => {
    const session = new Session();
    session.record(['--', java, '-Xint', ...calls(0.5)]);
    const { compilations, samples } = hotCallee(session);
    assert.deepEqual(compilations.map(({ tier, tier_kind }) => [tier, tier_kind]), [['Interpreter', 'interpreter']]);
    const [hottest] = json(['report', session.profile, '--by', 'line']).functions;
    assert.deepEqual([hottest.file, hottest.line], ['Calls.java', lineOf('x * 31')]);
    assertShareAtLeast(hottest.samples, samples, 0.85, 'on the line of the loop');
    assertJitCodeIsNamed(session.report());
  });
}

const [[, java, available]] = jdks;

for (const [sampler, setup, works] of samplers) {
  test(`${sampler}: a JVM behind a script, as an ordinary user, with odd paths`, { skip: available.skip || works.skip }, () => {
    const session = new Session({ ...setup, ordinary: true, name: `it's a "name"` });
    const command = ['sh', '-c', '"$@"; exit 3', '-', java, ...calls(1, session.reachable(javaClasses('java')))];
    const { stdout, stderr } = session.record(['--', ...command], { status: 3, env: { JAVA_TOOL_OPTIONS: '-Dtheirs=1' } });
    assert.match(stdout, /done\n$/);
    assert.match(stderr, /^Picked up JAVA_TOOL_OPTIONS: -Dtheirs=1$/m);
    hotCallee(session);
    assert.equal(session.settings()['user.JAVA_TOOL_OPTIONS'], undefined);
  });
}

test('a JVM behind a plain wrapper prints nothing of ours', available, () => {
  const session = new Session();
  const { stderr } = session.record(['--', 'env', 'A=1', 'timeout', '100', java, '-Xcheck:jni', ...calls(0.5)]);
  assert.doesNotMatch(stderr, /Picked up|WARNING/);
  assert.ok(session.samplesOf('Calls.keptStatic') > 0);
});

for (const [major, launcher, present] of jdks) {
  test(`JDK ${major}: behind a script, java and javac print what they print without us`, present, () => {
    const session = new Session();
    const script = ['-c', '{ "$0" -version; "$0"c -version; } 2>&1', launcher];
    const { stdout } = session.record(['-g', '--', 'sh', ...script]);
    assert.equal(stdout, execFileSync('sh', script, { encoding: 'utf8' }));
    assert.ok(session.report().functions.some((row) => row.runtime === 'hotspot'));
  });
}

for (const way of ['plain', 'same-flags', 'flags-in-file']) {
  test(`a JVM that another starts gets the agent once: ${way}`, available, () => {
    const session = new Session();
    const { stdout, stderr } = session.record(['-g', '--', java, '-cp', javaClasses('java'), 'Parent', way, ...calls(0.5)]);
    assert.match(stdout, /done\n$/);
    assert.doesNotMatch(stderr, /Picked up|warning/);
    assert.ok(session.samplesOf('Calls.keptStatic') > 0);
  });
}

for (const [major, launcher, present] of jdks) {
  test(`JDK ${major}: without the preloaded library, a JVM is attached to and prints nothing of ours`, present, async () => {
    const session = new Session();
    const job = session.start(['--', 'env', '-u', 'LD_PRELOAD', launcher, ...calls('wait')]);
    await job.says(/warm/);
    // A dump is kept up to date, but a map has only the code that existed when it was asked for.
    const files = () => fs.readdirSync(session.tmp, { recursive: true });
    const outdated = files().filter((file) => file.endsWith('.map'));
    const isNamed = (file) => /\.(dump|map)$/.test(file) && fs.readFileSync(path.join(session.tmp, file)).includes('Calls.keptStatic');
    await until(() => files().some((file) => !outdated.includes(file) && isNamed(file)), 'the names');
    job.child.stdin.end();
    assert.equal(await job.ended, 0);
    assert.match(job.stderr, /^(jitscope: .*\n)+$/);
    assert.ok(session.samplesOf('Calls.keptStatic') > 0);
  });
}

test('a killed JVM loses no names', available, async () => {
  const session = new Session();
  const job = session.start(['--', 'sh', '-c', 'echo $$; exec "$@"', '-', java, ...calls('wait')]);
  await job.says(/warm/);
  process.kill(parseInt(job.stdout), 'SIGKILL');
  assert.equal(await job.ended, 137);
  assert.doesNotMatch(job.stderr, /truncated|damaged/);
  hotCallee(session);
  assertJitCodeIsNamed(session.report());
});

test('the agent stops when the recorder is killed', available, async () => {
  const session = new Session();
  const job = session.start(['--', 'sh', '-c', 'echo $$; exec "$@"', '-', java, ...calls(150)]);
  await job.says(/warm/);
  const pid = parseInt(job.stdout);
  const hasDump = () => fs.readFileSync(`/proc/${pid}/maps`, 'utf8').includes(`jit-${pid}.dump`);
  try {
    assert.ok(hasDump());
    job.child.kill('SIGKILL');
    await until(() => !hasDump(), 'the agent to stop');
  } finally {
    process.kill(pid, 'SIGKILL');
  }
});

test('without the agent, the JVM runs and record says what is missing', available, () => {
  const session = new Session();
  session.prefix = [path.join(session.root, 'jitscope')];
  fs.copyFileSync(binary, session.prefix[0]);
  const { stdout, stderr } = session.record(['--', java, ...calls(0.3)]);
  assert.match(stdout, /done\n$/);
  assert.match(stderr, /libjitscope-java\.so is missing; install a JDK/);
});
