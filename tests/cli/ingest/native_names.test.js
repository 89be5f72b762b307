// Native code keeps its name when its file is deleted or replaced, when it is moved to anonymous
// pages, and when its process's main thread has ended.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { sampleWork } from '../../support/attach.js';
import { json, scratch } from '../../support/jitscope.js';
import { read } from '../../support/reading.js';
import { background, samplers, Session } from '../../support/recorder.js';
import { PerfData, saveRecording } from '../../support/recordings.js';
import { needsX86 } from '../../support/runtimes.js';

const source = new URL('../../data/native_host.c', import.meta.url).pathname;
const built = scratch();
const compile = (name, ...flags) => execFileSync('cc', ['-O1', source, '-o', path.join(built, name), ...flags]);
compile('host', '-pthread', '-ldl');
for (const name of ['first', 'second']) compile(`${name}.so`, '-shared', '-fPIC', `-DLIBRARY=${name}`);

/** An ordinary user's, who may not open deleted files through /proc. */
function sessionWithFiles(setup) {
  const session = new Session({ ...setup, ordinary: true });
  for (const name of fs.readdirSync(built)) {
    fs.copyFileSync(path.join(built, name), path.join(session.cwd, name));
    if (session.user.uid) fs.chownSync(path.join(session.cwd, name), session.user.uid, session.user.gid);
  }
  return session;
}

function assertHottest(session, names) {
  const rows = session.report().functions.filter((row) => row.name !== '[kernel]').slice(0, names.length);
  assert.deepEqual(rows.map((row) => row.name).sort(), names);
  for (const name of names) assert.ok(json(['annotate', session.profile, '-f', name]).loops.length > 0);
}

const scenarios = {
  'a library that was unlinked': ['load-unlinked first.so spin', ['first']],
  'a library in a memfd': ['load-memfd first.so spin', ['first']],
  'a library that is replaced at once': ['load ./first.so rename second.so first.so spin', ['first']],
  'two libraries at one path': ['load ./first.so spin unload rename second.so first.so load ./first.so spin', ['first', 'second']],
  'a program in anonymous pages': ['move spin', ['in_program']],
  'a library in anonymous pages': ['load ./first.so move spin', ['first']],
  'a library loaded after the main thread ended': ['end-main-thread spin load-unlinked first.so spin', ['first', 'in_program']],
};

for (const [sampler, setup, available] of samplers) {
  for (const [scenario, [steps, names]] of Object.entries(scenarios)) {
    test(`${sampler}: ${scenario}`, available, () => {
      const session = sessionWithFiles(setup);
      session.record(['--', './host', ...steps.split(' ')]);
      assertHottest(session, names);
    });
  }

  test(`${sampler}: a library that is overwritten in place`, available, () => {
    const session = sessionWithFiles(setup);
    const script = './host load ./first.so spin unload overwrite second.so first.so; ./host load ./first.so spin';
    session.record(['--', 'sh', '-c', script]);
    assertHottest(session, ['first', 'second']);
  });

  test(`${sampler}: attaching once the library is unlinked and the main thread has ended`, available, async () => {
    const session = sessionWithFiles(setup);
    const steps = 'load-unlinked first.so end-main-thread spin spin-until-killed'.split(' ');
    const target = background(['./host', ...steps], { cwd: session.cwd, ...session.user });
    try {
      await target.says(/ready/);
      await sampleWork(session, target.child.pid);
    } finally {
      target.child.kill('SIGKILL');
    }
    assertHottest(session, ['first']);
  });

  test(`${sampler}: a recovered recording takes no names from a file that was rebuilt since`, available, async () => {
    const session = sessionWithFiles(setup);
    const job = session.start(['--', './host', 'load', './first.so', 'spin', 'spin-until-killed']);
    await job.says(/ready \d+\n/);
    // The spool is written in batches, so let it catch up with what has run.
    const spool = path.join(session.tmp, session.spools()[0]);
    await session.hasSpooled(fs.statSync(path.join(spool, 'jitscope.spool')).size + 4000);
    job.child.kill('SIGKILL');
    process.kill(Number(job.stdout.split(' ')[1]), 'SIGKILL');
    await job.ended;
    const names = () => json(['report', spool]).functions.map((row) => row.name);
    assert.ok(names().includes('first'));
    fs.copyFileSync(path.join(built, 'second.so'), path.join(session.cwd, 'first.so'));
    fs.utimesSync(path.join(session.cwd, 'first.so'), new Date(), new Date());
    assert.ok(names().includes('[unknown in first.so]'));
  });
}

test('an imported program keeps its names in anonymous pages, but an unloaded library does not', () => {
  const BASE = 0x10000000;
  const cases = [['host', 'in_program', 'in_program'], ['first.so', 'first', '[unknown JIT code]']];
  for (const [file, symbol, expected] of cases) {
    const symbols = execFileSync('nm', [path.join(built, file)], { encoding: 'utf8' });
    const offset = parseInt(symbols.match(new RegExp(`(\\w+) T ${symbol}$`, 'm'))[1], 16);
    const perf = new PerfData().exec({ time: 1 });
    if (file !== 'host') perf.mmap({ time: 2, address: 2 * BASE, path: path.join(built, 'host') });
    perf.mmap({ time: 3, address: BASE + offset, size: 0x11000, offset, path: path.join(built, file) })
      .mmap({ time: 4, address: BASE + offset, size: 0x10000 })
      .sample({ ip: BASE + offset });
    assert.deepEqual(read(saveRecording({ perf }), ['--symfs', '/']).counts, { [expected]: 1 });
  }
});

test('a file that is mapped with its build id, and again without, has each function once', () => {
  const buildId = Buffer.alloc(20, 7);
  compile('twice.so', '-shared', '-fPIC', '-DLIBRARY=twice', `-Wl,--build-id=0x${buildId.toString('hex')}`);
  const file = { path: path.join(built, 'twice.so'), address: 0x100000, size: 0x100000 };
  const ip = file.address + parseInt(execFileSync('nm', [file.path], { encoding: 'utf8' }).match(/^(\w+) \w twice$/m)[1], 16);
  const perf = new PerfData().buildId({ ...file, buildId }).mmap({ ...file, buildId, time: 1 }).sample({ ip, time: 2 })
    .mmap({ ...file, time: 3 }).sample({ ip, time: 4 });
  const [only, ...others] = read(saveRecording({ perf })).functions;
  assert.deepEqual([only.name, only.compilations.map((entry) => entry.samples), others], ['twice', [2], []]);
});

test('a tail call by a two-byte jump is named', needsX86, () => {
  const buildId = Buffer.alloc(20, 9);
  const file = { path: path.join(built, 'tail.so'), address: 0x100000, size: 0x100000 };
  const input = '__attribute__((noinline)) static int near(int x) { return x * x; } int tail(int x) { return near(x + 1); }';
  execFileSync('cc', ['-O2', '-shared', '-fPIC', `-Wl,--build-id=0x${buildId.toString('hex')}`, '-xc', '-', '-o', file.path], { input });
  assert.match(execFileSync('objdump', ['--disassemble=tail', file.path], { encoding: 'utf8' }), /\teb \w\w +\tjmp .*<near>/);
  const ip = file.address + parseInt(execFileSync('nm', [file.path], { encoding: 'utf8' }).match(/^(\w+) T tail$/m)[1], 16);
  const perf = new PerfData().mmap({ ...file, buildId, time: 1 }).sample({ ip, time: 2 });
  assert.equal(json(['annotate', saveRecording({ perf })]).instructions.at(-1).target, 'near');
});
