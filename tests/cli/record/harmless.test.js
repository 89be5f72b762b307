// A recorded program, its shell and the other ends of its pipes must see what they see in a plain run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { program } from '../../support/jitscope.js';
import { background, needsNamespaces, needsPerf, needsRoot, NEW_NAMESPACES, samplers, Session, until } from '../../support/recorder.js';
import { needsAll, needsX86 } from '../../support/runtimes.js';

const behave = program('behave');
const [, , needsPtrace] = samplers.find(([name]) => name === 'ptrace');

const isStopped = (pid) => /\) T /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'));

/** Runs a bash script in which "$@" is `jitscope record --`. */
function script(session, text) {
  const options = { cwd: session.cwd, env: { ...process.env, ...session.env }, detached: true };
  return background(['bash', '-c', text, behave, ...session.prefix, 'record', '--'], options);
}

for (const [sampler, setup, available] of samplers) {
  const each = (title, body) => test(`${sampler}: ${title}`, available, () => body(new Session(setup)));

  each('Ctrl-C ends the loop around a recording', async (session) => {
    const job = script(session, 'for i in 1 2; do "$@" "$0" until-told; done');
    await job.says(/ready/);
    process.kill(-job.child.pid, 'SIGINT');
    job.child.stdin.end();
    await job.ended;
    assert.deepEqual([job.stdout, job.child.signalCode], ['ready\n', 'SIGINT']);
    assert.deepEqual([session.files(), session.spools()], [['jitscope.profile'], []]);
  });

  for (const [who, pid] of [['only itself', '$$'], ['its whole job', '0']]) {
    each(`the shell gets control when the program stops ${who}, and can resume it`, async (session) => {
      const job = script(session, `set -m; "$@" sh -c 'kill -TSTP ${pid}; echo resumed; exit 5'; echo $?; fg >/dev/null; echo $?`);
      await job.ended;
      assert.equal(job.stdout, `${128 + 20}\nresumed\n5\n`);
    });
  }

  each('a program that ignores Ctrl-Z keeps its job running', async (session) => {
    const job = script(session, `set -m; "$@" sh -c 'trap "" TSTP; kill -TSTP 0; exit 5'; echo $?`);
    await job.ended;
    assert.equal(job.stdout, '5\n');
  });

  each('a signal that would end only jitscope goes to the program', async (session) => {
    const job = session.start(['--', behave, 'until-told']);
    await job.says(/ready/);
    job.child.kill('SIGALRM');
    assert.equal(await job.ended, 128 + 14);
    assert.deepEqual(session.files(), ['jitscope.profile']);
  });

  // The program goes on only once the other end has seen it close the pipe.
  for (const [name, fd] of [['standard output', 1], ['standard error', 2], ['another descriptor', 7]]) {
    each(`a reader sees the program close ${name}`, async (session) => {
      const job = script(session, `mkfifo p go; "$@" sh -c 'exec ${fd}>&-; : <go; exit 5' ${fd}>p & cat p >/dev/null; : >go; wait $!`);
      assert.equal(await job.ended, 5);
    });
  }

  each('a writer sees the program close its input', async (session) => {
    const job = script(session, `mkfifo go; { yes; : >go; } | "$@" sh -c 'exec <&-; exec 3<go; exit 5'`);
    assert.equal(await job.ended, 5);
  });
}

test('a profile can still go to an inherited pipe', async () => {
  const session = new Session();
  const job = script(session, '"${@:1:$#-1}" -o /dev/fd/7 -- "$0" spin 7>&1 >/dev/null | cat >jitscope.profile');
  assert.equal(await job.ended, 0);
  assert.equal(session.hottest().name, 'spin_late');
});

for (const [when, cue, scenario] of [['while the program runs', /ready/, 'until-told'], ['after it has ended', /done/, 'spin']]) {
  test(`SIGTERM ${when} ends the wait for a FIFO's reader, and the recording is kept`, async () => {
    const session = new Session();
    execFileSync('mkfifo', [session.profile]);
    const job = session.start(['--', behave, scenario]);
    await job.says(cue);
    job.child.kill('SIGTERM');
    assert.equal(await job.ended, 2);
    assert.match(job.stderr, /the recording is kept/);
  });
}

for (const [title, ...args] of [['blocking calls end as they would have'], ['and so they do among ignored signals', 'noisy']]) {
  test(`ptrace: ${title}`, needsPtrace, () => {
    const { stdout } = new Session().record(['--sampler', 'ptrace', '-F', '5000', '--', program('blocking_calls'), ...args]);
    assert.equal(stdout, 'done\n');
  });
}

for (const [title, ...args] of [['calls that wait for a minimum get it'], ['they also get it among ignored signals', 'noisy']]) {
  test(`ptrace: ${title}`, needsPtrace, () => {
    const plain = execFileSync(program('waiting_calls'), args, { encoding: 'utf8' });
    const { stdout } = new Session().record(['--sampler', 'ptrace', '-F', '10000', '--', program('waiting_calls'), ...args]);
    assert.deepEqual([plain, stdout], ['done\n', 'done\n']);
  });
}

test('ptrace: a program that is executed during a sample gets its privilege', needsAll(needsRoot, needsPtrace), () => {
  const session = new Session({ ordinary: true });
  const [plain, privileged] = ['plain', 'privileged'].map((name) => path.join(session.cwd, name));
  for (const copy of [plain, privileged]) fs.copyFileSync(program('exec_chain'), copy);
  fs.chownSync(privileged, 0, 54321);
  fs.chmodSync(privileged, 0o2755);
  const args = [plain, privileged, '600'];
  const expected = execFileSync(plain, args, { ...session.user, encoding: 'utf8' });
  assert.equal(session.record(['--sampler', 'ptrace', '-F', '10000', '--', plain, ...args]).stdout, expected);
});

test('ptrace: suspending jitscope leaves the process of -p running', needsPtrace, async () => {
  const session = new Session();
  const target = background([behave, 'until-told']);
  await target.says(/ready/);
  // Job control gives jitscope a process group that can be stopped.
  const job = script(session, `set -m; "\${@:1:$#-1}" --sampler ptrace -p ${target.child.pid} & echo $!; read; kill -CONT $!; wait -f $!`);
  await session.hasSpooled(3000);
  await job.says(/\d\n/);
  const pid = parseInt(job.stdout);
  process.kill(pid, 'SIGTSTP');
  await until(() => isStopped(pid), 'the stop');
  target.child.stdin.end();
  assert.equal(await target.ended, 0);
  job.child.stdin.end();
  await job.ended;
  assert.deepEqual(session.files(), ['jitscope.profile']);
});

/** Runs jitscope as a user whose limits no other process shares. */
function runAlone(limit, args, env = {}) {
  const uid = 2 ** 24 + process.pid;
  const session = new Session({ ordinary: true });
  for (const directory of [session.root, session.cwd, session.tmp]) fs.chownSync(directory, uid, uid);
  return session.run(args(session), { uid, gid: uid, through: ['prlimit', limit], env });
}

test('ptrace: a sampler that gets no thread says so before the program runs', needsAll(needsRoot, needsPtrace), () => {
  // jitscope, its signal witness, its saver and the command are four tasks.
  const args = () => ['record', '--sampler', 'ptrace', '--', 'echo', 'ran'];
  const { status, stdout, stderr } = runAlone('--nproc=4', args, { ASAN_OPTIONS: 'detect_leaks=0' });
  assert.deepEqual([status, stdout], [2, '']);
  assert.match(stderr, /cannot start the ptrace sampler's thread.*ulimit -u/);
});

// This stands in for a machine with so many CPUs that `ulimit -l` adds next to nothing to each.
test('count works with only the locked memory that every user has', needsAll(needsRoot, needsPerf, needsX86), () => {
  const args = (session) => ['count', '-f', 'diamond', '--', session.reachable(program('counted')), 'diamond', '4'];
  const { status, stderr } = runAlone('--memlock=0', args);
  assert.equal(status, 0, stderr);
});

test('count leaves a set-group-ID program its privilege', needsAll(needsRoot, needsPerf, needsX86), () => {
  const session = new Session({ ordinary: true });
  const id = path.join(session.cwd, 'id');
  fs.copyFileSync('/usr/bin/id', id);
  fs.chownSync(id, 0, 54321);
  fs.chmodSync(id, 0o2755);
  const plain = execFileSync(id, ['-g'], { ...session.user, encoding: 'utf8' });
  assert.equal(session.run(['count', '-f', 'main', '--', id, '-g']).stdout, plain);
});

test('ptrace: programs that are executed during a sample in a pid namespace run on', needsAll(needsPtrace, needsNamespaces), () => {
  const script = 'for i in $(seq 400); do env true; done; echo done';
  const { stdout } = new Session().record(['--sampler', 'ptrace', '--', ...NEW_NAMESPACES, 'sh', '-c', script]);
  assert.equal(stdout, 'done\n');
});
