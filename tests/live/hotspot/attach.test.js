// Attaches to JVMs that the tests start.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertListedAsOld, assertNoFiles, attach, attachForWork, canUnshare, childOf, openFiles, sampleWork } from '../../support/attach.js';
import { calls, hotCallee, jdks } from '../../support/java.js';
import { json, scratch } from '../../support/jitscope.js';
import { assertJitCodeIsNamed, background, samplers, Session, until } from '../../support/recorder.js';
import { javaClasses } from '../../support/runtimes.js';

/** Runs Calls around `body`, and checks that it went on undisturbed. */
async function withJvm(command, body, { warm = true, ...options } = {}) {
  const jvm = background(command, options);
  try {
    if (warm) await jvm.says(/warm/);
    await body(jvm.child.pid, jvm);
    await jvm.says(/warm/);
  } finally {
    jvm.child.stdin.end();
  }
  assert.equal(await jvm.ended, 0);
  assert.equal(jvm.stdout, 'warm\ndone\n');
  assert.equal(jvm.stderr, '');
}

function assertJavaIsNamed(session) {
  assert.match(hotCallee(session).compilations.at(-1).tier, /^C2/);
  assertJitCodeIsNamed(session.report());
}

for (const [major, java, available] of jdks) {
  // Without this flag, later JVMs print a notice of their own when any agent attaches.
  const jvm = (...flags) => [java, '-XX:+EnableDynamicAgentLoading', ...flags, ...calls('wait')];

  for (const [sampler, setup, works] of samplers) {
    test(`JDK ${major}, ${sampler}: earlier code has names and tiers, twice over`, { skip: available.skip || works.skip }, () =>
      withJvm(jvm('-Xbatch'), async (pid) => {
        for (const session of [new Session(setup), new Session(setup)]) {
          await attachForWork(session, pid);
          assertJavaIsNamed(session);
          assertListedAsOld(session);
          const { instructions } = json(['annotate', session.profile, '-f', 'Calls.keptLoop']);
          const placed = instructions.filter((row) => row.source?.length);
          assert.deepEqual(placed.filter((row) => !row.text.startsWith('call')), []);
          assert.equal(placed.find((row) => row.target === 'Calls.keptStatic').source[0].function, 'Calls.inner');
          assertNoFiles(pid);
          await until(() => !/jitscope-/.test(openFiles(pid)), 'the agent to stop');
        }
      }),
    );
  }

  test(`JDK ${major}: a JVM that is still starting`, available, () =>
    withJvm(jvm(), async (pid, job) => {
      const session = new Session();
      await attachForWork(session, pid, job.says(/warm/));
      assert.ok(session.samplesOf('Calls.keptStatic') > 0);
    }, { warm: false }));

  test(`JDK ${major}: two recorders at once`, available, () =>
    withJvm(jvm('-Xbatch'), async (pid) => {
      const sessions = [new Session(), new Session()];
      const bothHaveDumps = () => Promise.all(sessions.map((session) => session.hasDump()));
      await Promise.all(sessions.map((session) => sampleWork(session, pid, [], bothHaveDumps)));
      sessions.forEach(assertJavaIsNamed);
    }));

  test(`JDK ${major}: a JVM that refuses agents still gives names`, available, () =>
    withJvm(jvm('-XX:-EnableDynamicAgentLoading'), async (pid) => {
      const session = new Session();
      assert.match((await sampleWork(session, pid)).stderr, /did not take our agent, so its methods have no tiers or lines/);
      const { compilation, instructions } = json(['annotate', session.profile, '-f', hotCallee(session).name]);
      assert.equal(compilation.tier, null);
      assert.ok(instructions.some((row) => row.samples && row.text.startsWith('sh')));
      assertNoFiles(pid);
    }));

  for (const flags of [['-Xrs'], ['-XX:-UsePerfData']]) {
    test(`JDK ${major}: attaches despite ${flags}`, available, () =>
      withJvm(jvm('-Xbatch', ...flags), async (pid) => {
        const session = new Session();
        await attachForWork(session, pid);
        assertJavaIsNamed(session);
      }));
  }

  test(`JDK ${major}: no signal goes to a JVM that may not allow attaching`, available, async () => {
    const hidden = path.join(scratch(), 'options');
    fs.writeFileSync(hidden, '-XX:+DisableAttachMechanism');
    for (const [flags, says] of [
      [[`@${hidden}`], /runs with -XX:\+DisableAttachMechanism/],
      [['-Xrs', '-XX:-UsePerfData', '-XX:+DisableAttachMechanism'], /runs with -XX:\+DisableAttachMechanism/],
      [['-XX:-UsePerfData', `@${hidden}`], /may not allow attaching/],
    ]) {
      await withJvm(jvm(...flags), (pid) => {
        assert.match(attach(new Session(), pid).stderr, says);
        assertNoFiles(pid);
      });
    }
  });
}

const [[, java, hasJava]] = jdks;

test("another user's JVM, with its own pids and /tmp", { skip: hasJava.skip || canUnshare.skip }, () => {
  const script = 'cd "$0" && mount -t tmpfs none /tmp && cp *.class /tmp && cd /tmp && exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@"';
  const command = ['unshare', '-pfm', '--mount-proc', '--kill-child', 'sh', '-c', script, javaClasses('java'), java, '-Xbatch', ...calls('wait', '/tmp')];
  return withJvm(command, async (parent) => {
    const session = new Session();
    await attachForWork(session, childOf(parent));
    assertJavaIsNamed(session);
    assertNoFiles(childOf(parent), 1);
  });
});

test('a killed recorder leaves nothing in the JVM or its /tmp', hasJava, () =>
  withJvm([java, ...calls('wait')], async (pid) => {
    const job = new Session().start(['-p', String(pid), '--duration', '100']);
    await until(() => /jit-\d+\.dump/.test(openFiles(pid)), 'the agent');
    const [directory] = openFiles(pid).match(/\/tmp\/\.jitscope-\w+/);
    job.child.kill('SIGKILL');
    await until(() => !/jitscope-/.test(openFiles(pid)), 'the agent to stop');
    assert.ok(!fs.existsSync(directory));
  }));
