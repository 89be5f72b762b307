// Attaches to .NET processes that the tests start.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import { assertListedAsOld, assertNoFiles, attachForWork, canUnshare, childOf, openFile, openFiles, sampleWork } from '../../support/attach.js';
import { json, scratch, sum } from '../../support/jitscope.js';
import { assertJitCodeIsNamed, background, hasWorked, samplers, Session, until } from '../../support/recorder.js';
import { dotnetCommand, dotnetEnvironment, needsDotnet } from '../../support/runtimes.js';

/** Runs the C# workload until `body` is done, and checks that it was alive and silent till then. */
async function withDotnet(major, { env, prefix = [], warm = true }, body) {
  const command = [...prefix, ...dotnetCommand('cs', major), 'tiers', '2000000000'];
  const job = background(command, { env: { ...process.env, ...dotnetEnvironment, ...env } });
  try {
    if (prefix.length) await until(() => childOf(job.child.pid), 'the child');
    const pid = prefix.length ? childOf(job.child.pid) : job.child.pid;
    if (warm) await hasWorked(pid, 0.8);
    await body(pid);
    assert.ok(fs.existsSync(`/proc/${pid}/task/${pid}/fd/1`));
  } finally {
    job.child.kill(prefix.length ? 'SIGKILL' : 'SIGTERM');
    await job.ended;
  }
  assert.equal(job.stdout + job.stderr, '');
}

function assertDotnetIsNamed(session) {
  const { function: name, compilation, instructions } = json(['annotate', session.profile, '-f', 'Bench::Step']);
  assert.equal(name, 'Bench::Step');
  assert.ok(compilation.samples > 0);
  assert.equal(sum(instructions, (row) => row.samples), compilation.samples);
  assertJitCodeIsNamed(session.report());
}

for (const major of [8, 10]) {
  for (const [sampler, setup, works] of samplers) {
    test(`.NET ${major}, ${sampler}: earlier code has names, twice over`, { skip: needsDotnet(major).skip || works.skip }, () =>
      withDotnet(major, { env: { TMPDIR: scratch() } }, async (pid) => {
        for (const session of [new Session(setup), new Session(setup)]) {
          await attachForWork(session, pid);
          assertDotnetIsNamed(session);
          assertListedAsOld(session);
          assertNoFiles(pid);
          // .NET 8 never closes a dump, but none may hold more than its header.
          const logs = fs.readdirSync(`/proc/${pid}/fd`).filter((fd) => /jit-\d+\.dump|perf-\d+\.map/.test(openFile(pid, fd)));
          for (const fd of logs) assert.deepEqual([major, fs.statSync(`/proc/${pid}/fd/${fd}`).size], [8, 40]);
        }
      }));
  }

  test(`.NET ${major}: one that outlives its recording stops writing, and can be attached to`, needsDotnet(major), async () => {
    const first = new Session();
    const script = '"$@" >/dev/null 2>&1 & echo "pid $!"; read go';
    const env = { ...dotnetEnvironment, TMPDIR: scratch() };
    const job = first.start(['--', 'sh', '-c', script, 'sh', ...dotnetCommand('cs', major), 'tiers', '2000000000'], { env });
    await job.says(/pid \d+\n/);
    const pid = Number(/pid (\d+)/.exec(job.stdout)[1]);
    try {
      await hasWorked(pid, 0.8);
      job.child.stdin.end('\n');
      await job.ended;
      assertDotnetIsNamed(first);
      const logs = fs.readdirSync(`/proc/${pid}/fd`).filter((fd) => /jit-\d+\.dump|perf-\d+\.map/.test(openFile(pid, fd)));
      for (const fd of logs) assert.deepEqual([major, fs.statSync(`/proc/${pid}/fd/${fd}`).size], [8, 40]);
      const second = new Session();
      await attachForWork(second, pid);
      assertDotnetIsNamed(second);
      assert.deepEqual(fs.readdirSync(env.TMPDIR).filter((name) => name.startsWith('jitscope')), []);
    } finally {
      process.kill(pid, 'SIGKILL');
    }
  });

  test(`.NET ${major}: a process that is still starting`, needsDotnet(major), () =>
    withDotnet(major, { warm: false }, async (pid) => {
      const session = new Session();
      await attachForWork(session, pid, hasWorked(pid, 0.8));
      assertDotnetIsNamed(session);
      assertNoFiles(pid);
    }));

  test(`.NET ${major}: its own perf map stays on`, needsDotnet(major), () => {
    const directory = scratch();
    return withDotnet(major, { env: { DOTNET_PerfMapEnabled: '1', DOTNET_PerfMapJitDumpPath: directory, DOTNET_PerfMapStubGranularity: '2' } }, async (pid) => {
      const session = new Session();
      await attachForWork(session, pid);
      assertDotnetIsNamed(session);
      assert.ok(openFiles(pid).includes(`${directory}/perf-${pid}.map\n`));
    });
  });
}

test('.NET in a pid namespace', { skip: needsDotnet(10).skip || canUnshare.skip }, () => {
  const directory = scratch();
  const options = { prefix: ['unshare', '-pf', '--mount-proc', '--kill-child'], env: { TMPDIR: directory, DOTNET_PerfMapJitDumpPath: directory } };
  return withDotnet(10, options, async (pid) => {
    const session = new Session();
    await attachForWork(session, pid);
    assertDotnetIsNamed(session);
    assert.deepEqual(fs.readdirSync(directory).filter((name) => /^(jit|perf)/.test(name)), []);
  });
});

test('.NET without diagnostics is told what to restart with', needsDotnet(8), () =>
  withDotnet(8, { env: { DOTNET_EnableDiagnostics: '0' } }, async (pid) => {
    assert.match((await sampleWork(new Session(), pid)).stderr, /no diagnostics socket[^]*DOTNET_PerfMapEnabled=1/);
  }));
