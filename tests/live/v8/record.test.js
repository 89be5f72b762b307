// Records real Node, as an ordinary user.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { sampleWork } from '../../support/attach.js';
import { json, workload } from '../../support/jitscope.js';
import { assertJitCodeIsNamed, assertLoopIsHot, background, samplers, Session, until } from '../../support/recorder.js';
import { FOREGROUND_JIT, needsProgram } from '../../support/runtimes.js';
import { assertShareAtLeast } from '../../support/statistics.js';

const HOT_LOOP = `
  function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }
  const call = new Proxy(hot, {});
  function work(ms) { for (const start = process.cpuUsage(); process.cpuUsage(start).user < ms * 1000; ) call(1e6); }
`;
const SCRIPTS = {
  'hot.js': `${HOT_LOOP} work(400); console.log('done');`,
  'server.js': `${HOT_LOOP} work(400); console.log('ready', process.pid); setInterval(work, 5, 5); setTimeout(process.exit, 60000);`,
  'worker.js': `process.chdir('sub'); new (require('worker_threads').Worker)(__dirname + '/hot.js');`,
};

function nodeSession(setup) {
  const session = new Session({ ...setup, ordinary: true });
  for (const [name, text] of Object.entries(SCRIPTS)) fs.writeFileSync(path.join(session.root, name), text);
  fs.mkdirSync(path.join(session.cwd, 'sub'));
  fs.chmodSync(path.join(session.cwd, 'sub'), 0o777);
  return session;
}

function assertCleanRecording(session, extraFiles = []) {
  assertShareAtLeast(session.samplesOf('hot'), session.report().samples, 0.18, 'in hot');
  assertJitCodeIsNamed(session.report());
  assert.deepEqual(session.files(), ['jitscope.profile', 'sub', ...extraFiles].sort());
}

for (const [sampler, setup, available] of samplers) {
  test(`${sampler}: hot opens on its hottest compilation, neither its first nor its last`, available, () => {
    const session = nodeSession(setup);
    const { stdout } = session.record(['--', 'node', FOREGROUND_JIT, session.reachable(workload('js/recompile.js')), '0.3']);
    assert.match(stdout, /^[-\d ]+\n$/);
    assertCleanRecording(session);
    const { name, compilations } = session.hottest();
    assert.equal(name, 'hot');
    const { compilation, loops } = json(['annotate', session.profile, '-f', 'hot']);
    assert.equal(compilation.samples, Math.max(...compilations.map(({ samples }) => samples)));
    assert.equal(compilation.tier, 'TurboFan');
    assert.ok(compilation.index > 1 && compilation.index < compilation.of, JSON.stringify(compilation));
    assertLoopIsHot({ compilation, loops }, 0.9);
  });

  test(`${sampler}: after Ctrl-C the newest compilation is there`, available, async () => {
    const session = nodeSession(setup);
    const job = session.start(['--', 'node', '../server.js'], { detached: true });
    await job.says(/ready/);
    process.kill(-job.child.pid, 'SIGINT');
    await job.ended;
    assert.equal(job.child.signalCode, 'SIGINT');
    assertCleanRecording(session);
  });
}

test("behind a shell script, in another directory, with the script's own NODE_OPTIONS", () => {
  const session = nodeSession();
  session.record(['--', 'sh', '-c', 'cd sub && NODE_OPTIONS=--no-warnings node ../../hot.js; true']);
  assertCleanRecording(session);
});

test('behind npm run', needsProgram('npm'), () => {
  const session = nodeSession();
  fs.writeFileSync(path.join(session.cwd, 'package.json'), '{"scripts": {"bench": "node ../hot.js"}}');
  const env = { HOME: session.root, npm_config_update_notifier: 'false' };
  assert.equal(session.record(['--', 'npm', 'run', '--silent', 'bench'], { env }).stdout, 'done\n');
  assertCleanRecording(session, ['package.json']);
});

test('behind a static launcher, at the start of the command or later', () => {
  for (const prefix of [[], ['env']]) {
    const session = nodeSession();
    const launcher = path.join(session.root, 'launcher');
    const input = '#include <unistd.h>\nint main(int argc, char **argv) { return chdir("/proc") || execvp(argv[1], argv + 1); }';
    execFileSync('cc', ['-static', '-x', 'c', '-o', launcher, '-'], { input });
    assert.equal(session.record(['--', ...prefix, launcher, 'node', path.join(session.root, 'hot.js')]).stdout, 'done\n');
    assertCleanRecording(session);
  }
});

test('without the library, Node is left alone and the missing names are explained', () => {
  const session = nodeSession();
  const { stdout, stderr } = session.record(['--', 'env', '-u', 'LD_PRELOAD', 'node', '../hot.js']);
  assert.equal(stdout, 'done\n');
  assert.match(stderr, /its JavaScript has no names; restart it with/);
  assert.deepEqual(session.files(), ['jitscope.profile', 'sub']);
});

test("a Node that cannot write in the recorder's directory has names, and leaves nothing", () => {
  const session = nodeSession();
  const script = `d=/\${JITSCOPE_NODE_DIRECTORY#*/}; chmod 500 "$d"
    node -r ../hot.js -p 'fs.readFileSync("/proc/self/maps", "utf8").match(/\\S+(?=.jit-\\d+.dump)/)[0]'; chmod 700 "$d"`;
  const [, spare] = session.record(['--', 'sh', '-c', script]).stdout.split('\n');
  assert.match(spare, /\/jitscope-node-\w+$/);
  assert.ok(!fs.existsSync(spare));
  assertCleanRecording(session);
});

test("a worker's code is named", () => {
  const session = nodeSession();
  session.record(['--', 'node', '../worker.js']);
  assertCleanRecording(session);
});

test('in a directory that Node cannot write, its output is unchanged and its code named', () => {
  const session = nodeSession();
  const { stdout } = session.record(['--', 'sh', '-c', 'cd /proc && echo $$ && exec node "$0"', path.join(session.root, 'hot.js')]);
  assert.match(stdout, /^\d+\ndone\n$/);
  assertCleanRecording(session);
  assert.ok(!fs.existsSync(`/tmp/perf-${parseInt(stdout)}.map`));
  assert.ok(json(['annotate', session.profile, '-f', 'hot']).instructions.length > 10);
});

test("the user's NODE_OPTIONS are kept, and our additions are noted", () => {
  const session = nodeSession();
  const { stdout } = session.record(['--', 'node', '-p', 'process.title'], { env: { NODE_OPTIONS: '--title=mine' } });
  assert.equal(stdout, 'mine\n');
  const settings = session.settings();
  assert.equal(settings['user.NODE_OPTIONS'], undefined);
  assert.equal(settings['added.NODE_OPTIONS'], undefined);
  assert.equal(settings['added.LD_PRELOAD'], 'libjitscope-preload.so');
});

test('files that the user asked for stay', () => {
  for (const [flag, kept] of [
    ['--perf-prof', /^isolate-\S+\.log jit-\d+\.dump jitscope.profile sub$/],
    ['--prof', /^isolate-\S+\.log jitscope.profile sub$/],
  ]) {
    const session = nodeSession();
    session.record(['--', 'sh', '-c', `node ${flag} ../hot.js`]);
    assert.ok(session.samplesOf('hot') > 0);
    assert.match(session.files().join(' '), kept);
  }
});

test('a Node that starts after the recording leaves nothing', async () => {
  const session = nodeSession();
  const job = session.start(['--', 'sh', '-c', 'exec 3<&0; (read go <&3; node -p 1) &']);
  await until(() => job.child.exitCode !== null, 'the end of the recording');
  job.child.stdin.end();
  await job.ended;
  assert.equal(job.stdout, '1\n');
  assert.deepEqual(session.files(), ['jitscope.profile', 'sub']);
});

for (const flags of [['--perf-prof'], []]) {
  test(`-p on ${['node', ...flags].join(' ')}`, async () => {
    const session = nodeSession();
    const target = background(['node', ...flags, '../server.js'], { cwd: session.cwd, ...session.user });
    await target.says(/ready/);
    const { stderr } = await sampleWork(session, target.child.pid).finally(() => target.child.kill());
    await target.ended;
    if (flags.length) assert.equal(session.hottest().name, 'hot');
    assert.equal(/restart it with `node .*--perf-prof/.test(stderr), !flags.length);
  });
}
