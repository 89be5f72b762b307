// `record` on native programs: its options, and that the program cannot tell that it is recorded.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';

import { json, program, refuses, scratch } from '../../support/jitscope.js';
import { background, needsPerf, samplers, Session, until } from '../../support/recorder.js';
import { assertSampleCount, assertShareAtLeast } from '../../support/statistics.js';

const behave = program('behave');

for (const [sampler, setup, available] of samplers) {
  const each = (title, body) => test(`${sampler}: ${title}`, available, () => body(new Session(setup)));

  each('one file, one summary, and stacks', (session) => {
    const { stdout, stderr } = session.record(['-g', '--', behave, 'spin']);
    assert.equal(stdout, 'done\n');
    assert.match(stderr, /^(jitscope: sampling with ptrace.*seccomp.*\n)?jitscope: \d+ samples in .* next: jitscope report.*\n$/);
    assert.equal(stderr.includes('ptrace'), sampler === 'ptrace');
    assert.deepEqual(session.files(), ['jitscope.profile']);
    const { functions, samples } = session.report();
    assert.equal(functions[0].name, 'spin_late');
    assertShareAtLeast(functions.find(({ name }) => name === 'spin_caller').total_samples, samples, 0.95);
    const settings = session.settings();
    assert.equal(settings.sampler, sampler);
    assert.equal(settings.exit_status, '0');
    assert.ok(settings.cpu_seconds >= 0.29 && Number(settings.wall_seconds) >= 0.29);
    assert.doesNotMatch(JSON.stringify(settings), /jitscope-spool/);
  });

  test(`${sampler}: an ordinary user gets stacks`, available, () => {
    const session = new Session({ ...setup, ordinary: true });
    session.record(['-g', '--', session.reachable(behave), 'spin']);
    assert.equal(session.settings().sampler, sampler);
    const { functions, samples } = session.report();
    assertShareAtLeast(functions.find(({ name }) => name === 'spin_caller').total_samples, samples, 0.95);
  });

  each('-F sets the rate, and a sleeping thread is not sampled', (session) => {
    session.record(['-F', '300', '--', behave, 'nap']);
    assertSampleCount(session.report().samples, 300 * 0.3, 'for 0.3 s of work');
  });

  each('input, output and exit status pass through', (session) => {
    const { stdout, stderr } = session.record(['--', 'sh', '-c', 'cat; echo oops >&2; exit 42'], { input: 'text', status: 42 });
    assert.equal(stdout, 'text');
    assert.match(stderr, /^oops$/m);
  });

  each('descriptors, limits and signal dispositions pass through', (session) => {
    const through = ['bash', '-c', 'trap "" HUP PIPE CHLD; ulimit -Sn 200; exec 7</dev/null 0<&- "$@"', '-'];
    for (const look of [
      ['grep', '-E', '^(Sig(Blk|Ign)|Max open)', '/proc/self/status', '/proc/self/limits'],
      ['ls', '/proc/self/fd'],
    ]) {
      const alone = spawnSync(through[0], [...through.slice(1), ...look], { encoding: 'utf8' }).stdout;
      assert.match(alone, /SigIgn|7/);
      assert.equal(session.record(['--', ...look], { through }).stdout, alone);
    }
  });

  each('a crash still saves the profile', (session) => {
    session.record(['--', behave, 'crash'], { status: 128 + 11 });
    assert.equal(session.hottest().name, 'spin_late');
  });

  for (const [signal, target] of [
    ['SIGINT', 'group'],
    ['SIGTERM', 'group'],
    ['SIGTERM', 'recorder'],
  ]) {
    each(`${signal} to the ${target} reaches the program once`, async (session) => {
      const job = session.start(['--', behave, 'catch'], { detached: true });
      await job.says(/ready/);
      process.kill(target === 'group' ? -job.child.pid : job.child.pid, signal);
      assert.equal(await job.ended, 7);
      assert.equal(job.stdout, 'ready\n1 signal\n');
      assert.ok(session.samplesOf('spin_early') > 0);
    });
  }

  each('no signal is lost or repeated', (session) => {
    assert.equal(session.record(['--', behave, 'raise']).stdout, '0 lost\n');
  });

  each('blocking calls neither fail nor return short', (session) => {
    if (process.arch !== 'x64' && sampler === 'ptrace') return;
    assert.equal(session.record(['--', behave, 'block']).stdout, '0 faults\n');
    assert.ok(sampler === 'perf' || session.report().samples > 40, 'time in system calls is sampled');
  });

  each('--duration saves, and lets the program finish', async (session) => {
    const job = session.start(['--duration', '1.2', '--', behave, 'until-told']);
    await job.says(/runs on unrecorded/);
    assert.equal(session.hottest().name, 'spin_early');
    job.child.stdin.end();
    assert.equal(await job.ended, 0);
    assert.equal(job.stdout, 'ready\ndone\n');
    assert.equal(session.samplesOf('spin_late'), 0);
  });

  each('--delay leaves out the start, but still names what was mapped then', async (session) => {
    session.record(['--delay', '60', '--', behave, 'spin']);
    assert.equal(session.report().samples, 0);
    session.record(['--delay', '0.2', '--', behave, 'nap']);
    assert.equal(session.hottest().name, 'spin_late');
  });

  each('-p records until a signal, and leaves the process alone', async (session) => {
    const target = background([behave, 'until-told']);
    await target.says(/ready/);
    const job = session.start(['-p', String(target.child.pid)]);
    await session.hasSpooled(3000);
    job.child.kill('SIGINT');
    assert.equal(await job.ended, 0);
    assert.equal(session.hottest().name, 'spin_early');
    target.child.stdin.end();
    assert.equal(await target.ended, 0);
    assert.equal(target.stdout, 'ready\ndone\n');
  });

  each('-p covers hundreds of existing threads in a child, until the process ends', async (session) => {
    const target = background(['sh', '-c', '"$0" crowd; true', behave]);
    await target.says(/ready/);
    const job = session.start(['-p', String(target.child.pid)]);
    await session.hasSpooled(3000);
    target.child.stdin.end();
    assert.equal(await job.ended, 0);
    assert.equal(await target.ended, 0);
    assert.equal(session.hottest().name, 'spin_late');
  });

  each('a stopped program stays stopped until it is continued', async (session) => {
    const job = session.start(['--', 'sh', '-c', 'echo $$; exec "$0" until-told', behave]);
    await job.says(/ready/);
    const pid = parseInt(job.stdout);
    const isStopped = () => /\) T /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));
    process.kill(pid, 'SIGSTOP');
    await until(isStopped, 'the stop');
    job.child.stdin.end();
    spawnSync('sleep', ['0.2']);
    assert.ok(isStopped());
    process.kill(pid, 'SIGCONT');
    assert.equal(await job.ended, 0);
    assert.ok(session.samplesOf('spin_late') > 0);
  });

  each('a program that is deleted before the end keeps its symbols', (session) => {
    session.record(['--', 'sh', '-c', 'cp "$0" copy; ./copy spin; rm copy', behave]);
    assert.equal(session.hottest().name, 'spin_late');
  });
}

test('-e samples another event', needsPerf, () => {
  const session = new Session();
  session.record(['-e', 'page-faults', '--', behave, 'storm']);
  assert.match(session.run(['report']).stdout, /samples of page-faults/);
});

test('a command that cannot run gives 127 or 126, and no profile', () => {
  const session = new Session();
  assert.match(session.record(['--', 'no-such-command'], { status: 127 }).stderr, /no-such-command: command not found\n$/);
  assert.match(session.record(['--', session.tmp], { status: 126 }).stderr, /cannot run: Permission denied\n$/);
  assert.deepEqual(session.files(), []);
});

test('bad usage is refused before the program starts', needsPerf, () => {
  const cwd = scratch();
  const refusesRecord = (args, pattern) => refuses(['record', ...args], pattern, { cwd });
  const command = ['--', 'touch', 'ran'];
  refusesRecord([], /nothing to record/);
  refusesRecord(['-p', '1', ...command], /not both/);
  refusesRecord(['-p', '2147483647'], /no such process/);
  refusesRecord(['-e', 'bogus', ...command], /unknown event 'bogus'/);
  refusesRecord(['-F', '0', ...command], /frequency/);
  refusesRecord(['-F', '999999', ...command], /above this kernel's limit/);
  refusesRecord(['--sampler', 'ptrace', '-e', 'cycles', ...command], /only cpu-clock/);
  refusesRecord(['-o', 'missing/out', ...command], /missing\/out: cannot write/);
  refusesRecord(['-o', '-', ...command], /standard output is the program's/);
  assert.deepEqual(fs.readdirSync(cwd), []);
});

test('where sampling is refused, one line says what to do and the program does not run', () => {
  for (const [without, args] of [
    ['perf', ['--sampler', 'perf']],
    ['perf,ptrace', []],
  ]) {
    const session = new Session({ without });
    const { stderr } = session.record([...args, '--', 'touch', 'ran'], { status: 2 });
    assert.match(stderr, /^jitscope: perf events are refused.*--cap-add.*\n$/);
    assert.deepEqual(session.files(), []);
  }
});

test('doctor agrees with what record can do', () => {
  for (const without of [undefined, 'perf', 'perf,ptrace']) {
    const session = new Session({ without });
    const diagnosis = JSON.parse(session.run(['doctor', '--format', 'json']).stdout);
    const check = (id) => diagnosis.checks.find((candidate) => candidate.id === id);
    const records = (...args) => session.run(['record', ...args, '--', 'true']).status === 0;
    assert.equal(diagnosis.can_record, records());
    assert.equal(check('perf').works, records('--sampler', 'perf'));
    assert.equal(check('ptrace').works, records('--sampler', 'ptrace'));
    assert.equal(check('pmu').works, records('-e', 'cycles'));
    if (without) assert.match(check('perf').fix, /seccomp/);
  }
});

test('doctor shows every check in every format', () => {
  const session = new Session({ without: 'perf' });
  assert.ok(json(['doctor']).checks.length >= 12);
  for (const format of ['text', 'markdown', 'html'])
    assert.match(session.run(['doctor', '--format', format]).stdout, /perf events.*seccomp.*arm64 decoder.*Node/s);
});
