// What goes wrong around a recording: the program must be unharmed, and nothing lost in silence.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { ok, program } from '../../support/jitscope.js';
import { germanLocale, needsLocales } from '../../support/locale.js';
import { needsNamespaces, needsPerf, NEW_NAMESPACES, samplers, Session } from '../../support/recorder.js';

const behave = program('behave');

for (const [sampler, setup, available] of samplers) {
  const each = (title, body) => test(`${sampler}: ${title}`, available, () => body(new Session(setup)));

  each('when jitscope is killed, the program runs on and the recording can be recovered', async (session) => {
    fs.writeFileSync(session.profile, 'the old profile');
    const job = session.start(['--', behave, 'until-told']);
    await job.says(/ready/);
    await session.hasSpooled(8000);
    job.child.kill('SIGKILL');
    job.child.stdin.end();
    await job.ended;
    assert.equal(job.stdout, 'ready\ndone\n');
    assert.equal(fs.readFileSync(session.profile, 'utf8'), 'the old profile');

    const spool = path.join(session.tmp, session.spools()[0]);
    for (const name of ['', ...fs.readdirSync(spool)]) assert.equal(fs.statSync(path.join(spool, name)).mode & 0o077, 0, name);
    assert.ok(session.run(['record', '--', 'true']).stderr.includes(`jitscope import -o FILE ${spool}`));
    assert.ok(session.run(['doctor']).stdout.includes(spool));
    ok(['import', '-o', session.profile, spool]);
    assert.equal(session.hottest().name, 'spin_early');
  });

  each('a killed program keeps its profile', async (session) => {
    const job = session.start(['--', 'sh', '-c', 'echo $$; exec "$0" until-told', behave]);
    await job.says(/ready/);
    await session.hasSpooled(8000);
    process.kill(parseInt(job.stdout), 'SIGKILL');
    assert.equal(await job.ended, 128 + 9);
    assert.equal(session.hottest().name, 'spin_early');
    assert.deepEqual(session.spools(), []);
  });

  each('a storm of forks and execs', (session) => {
    assert.equal(session.record(['-g', '--', behave, 'storm']).stdout, '0 failures\ndone\n');
    assert.equal(session.hottest().name, 'spin_late');
  });

  each('hundreds of new threads', (session) => {
    assert.equal(session.record(['--', behave, 'crowd'], { input: '' }).stdout, 'ready\ndone\n');
    assert.equal(session.hottest().name, 'spin_late');
  });

  each('two recordings at once keep to their own programs', async (session) => {
    const first = session.start(['-o', 'first', '--', behave, 'until-told']);
    await first.says(/ready/);
    const second = session.start(['-o', 'second', '--', program('known_jit'), 'deleted']);
    assert.equal(await second.ended, 0);
    first.child.stdin.end();
    assert.equal(await first.ended, 0);
    assert.doesNotMatch(second.stderr, /earlier recording/);
    const names = (file) => session.report(path.join(session.cwd, file)).functions.map(({ name }) => name);
    assert.deepEqual([names('first').includes('spin_early'), names('first').includes('second')], [true, false]);
    assert.deepEqual([names('second').includes('spin_early'), names('second').includes('second')], [false, true]);
  });

  each('a child that outlives the command is not waited for', async (session) => {
    const job = session.start(['--', 'sh', '-c', 'exec 3<&0; "$0" until-told <&3 & "$0" spin >/dev/null', behave]);
    await job.says(/left 1 process running[^]*saved/);
    job.child.stdin.end();
    assert.equal(await job.ended, 0);
    assert.equal(job.stdout, 'ready\ndone\n');
  });
}

test('ring overflow is counted', needsPerf, async () => {
  const session = new Session();
  const [, cpu] = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'));
  const script = 'echo ready; read go; for i in 1 2 3 4; do "$0" spin; done; echo finished; read go; true';
  const job = session.start(['-g', '-F', '9999', '--', 'taskset', '-c', cpu, 'sh', '-c', script, behave], { env: { UNPACED: '1' } });
  await job.says(/ready/);
  job.child.kill('SIGSTOP');
  job.child.stdin.write('\n');
  await job.says(/finished/);
  job.child.kill('SIGCONT');
  job.child.stdin.end();
  assert.equal(await job.ended, 0);
  assert.match(job.stderr, /\(\d+ lost\)/);
  const { samples, lost } = session.report();
  assert.ok(lost > samples && samples + lost > 8000 && samples + lost < 18000, `${samples} + ${lost} for 1.2 s`);
});

/** Records under a command that limits the spool, with a program that works until the limit has ended the recording. */
async function recordUntilFull(through, cause) {
  const session = new Session();
  const job = session.start(['-g', '-F', '9999', '--', behave, 'until-told'], { through });
  await job.says(/runs on unrecorded/).finally(() => job.child.stdin.end());
  assert.equal(await job.ended, 0, job.stderr);
  assert.equal(job.stdout, 'ready\ndone\n');
  assert.match(job.stderr, new RegExp(`stopped early.*${cause}`));
  assert.deepEqual(session.spools(), []);
  assert.equal(session.hottest().name, 'spin_early');
}

// The profile stays far below this limit.
test('a spool that cannot grow ends the recording, not the program', needsPerf, () => recordUntilFull(['prlimit', '--fsize=700000'], 'File too large'));

test('a full disk under the recording ends it, and what fitted is saved', { skip: needsPerf.skip || needsNamespaces.skip }, () => {
  const script = 'mount -t tmpfs -o size=200k none "$TMPDIR" && "$@" && ls -A "$TMPDIR"';
  return recordUntilFull([...NEW_NAMESPACES, '--mount-proc', 'sh', '-c', script, '-'], 'No space left');
});

test('a full disk under the profile leaves the old one', needsNamespaces, () => {
  const session = new Session();
  const script = 'mount -t tmpfs -o size=8k none "$PWD" && cd "$PWD" && echo old >jitscope.profile; "$@"; echo $?; ls -A; cat *';
  const through = [...NEW_NAMESPACES, '--mount-proc', 'sh', '-c', script, '-'];
  const { stdout, stderr } = session.run(['record', '--', behave, 'spin'], { through });
  assert.equal(stdout, 'done\n2\njitscope.profile\nold\n');
  assert.match(stderr, /jitscope.profile.*(No space|full).*the recording is kept/);
});

test('a profile that cannot be written keeps the recording', () => {
  const session = new Session();
  const { status, stdout, stderr } = session.run(['record', '-o', '/dev/full', '--', behave, 'spin']);
  assert.deepEqual([status, stdout], [2, 'done\n']);
  assert.match(stderr, /No space left.*the recording is kept/);
  assert.equal(session.hottest(path.join(session.tmp, session.spools()[0])).name, 'spin_late');
});

test('a closed pipe for our messages does not stop the save', async () => {
  const session = new Session();
  const job = session.start(['--', behave, 'spin']);
  job.child.stderr.destroy();
  assert.equal(await job.ended, 0);
  assert.equal(session.hottest().name, 'spin_late');
});

test('a closed pipe ends the program as it would without us', async () => {
  const job = new Session().start(['--', 'yes']);
  job.child.stdout.destroy();
  assert.ok([1, 128 + 13].includes(await job.ended), job.stderr);
  assert.match(job.stderr, /saved/);
});

test('a read-only directory needs -o, and nothing else', () => {
  const session = new Session({ ordinary: true });
  const command = ['--', session.reachable(behave), 'spin'];
  fs.chmodSync(session.cwd, 0o555);
  const refused = session.record(command, { status: 2 });
  assert.equal(refused.stdout, '');
  assert.match(refused.stderr, /^jitscope: jitscope.profile: cannot write: Permission denied\n$/);
  session.record(['-o', '../profile', ...command]);
  assert.equal(session.hottest(path.join(session.root, 'profile')).name, 'spin_late');
});

test('odd paths and another locale', needsLocales, () => {
  const session = new Session({ name: "größe [1] 'x' 速" });
  fs.copyFileSync(program('known_jit'), path.join(session.cwd, 'my jit é'));
  session.record(['-o', 'a b.profile', '--delay', '0.001', '--', './my jit é'], { env: germanLocale() });
  session.profile = path.join(session.cwd, 'a b.profile');
  assert.equal(session.hottest().name, 'first');
  assert.equal(session.settings().command, "'./my jit é'");
  assert.match(session.settings().wall_seconds, /^\d+\.\d+$/);
});
