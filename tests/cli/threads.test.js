// Also under TSan: each test keeps one of the tool's own threads busy beside the main one.
import assert from 'node:assert/strict';
import path from 'node:path';
import test from 'node:test';

import { attachForWork } from '../support/attach.js';
import { calls, jdks } from '../support/java.js';
import { binary, json, ok, program, scratch } from '../support/jitscope.js';
import { background, samplers, Session } from '../support/recorder.js';
import { Jitdump, PerfData, saveRecording } from '../support/recordings.js';

const [DEPTH, SAMPLES_EACH] = [20, 2];

function recordingOf(functions) {
  const [dump, perf] = [new Jitdump(), new PerfData({ stacks: true }).announce()];
  const addressOf = (index) => 0x100000 + 0x1000 * (index % functions);
  for (let index = 0; index < functions; index++) {
    dump.load({ address: addressOf(index), name: `f${index}`, code: Buffer.alloc(1024, 0x90) });
    const callers = Array.from({ length: DEPTH }, (_, depth) => addressOf(index + 7 * depth + 1) + 8);
    for (let offset = 0; offset < SAMPLES_EACH; offset++) perf.sample({ ip: addressOf(index) + 16 + offset, callers: callers.reverse() });
  }
  return saveRecording({ dump, perf });
}

test('import and save keep every sample and stack', () => {
  // Enough for several batches of stacks on import, and several batches of code on saving.
  const FUNCTIONS = 2500;
  const profile = path.join(scratch(), 'large.profile');
  ok(['import', '-o', profile, recordingOf(FUNCTIONS)]);
  const { functions } = json(['report', profile]);
  assert.equal(functions.length, FUNCTIONS);
  assert.deepEqual(new Set(functions.map((row) => `${row.samples} ${row.total_samples}`)), new Set([`${SAMPLES_EACH} ${SAMPLES_EACH * (DEPTH + 1)}`]));
});

test('serve answers requests that come at once, and stops on Ctrl-C', async () => {
  const server = background([binary, 'serve', recordingOf(50)]);
  try {
    const address = /http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}/;
    await server.says(address);
    const download = async () => Buffer.from(await (await fetch(`${address.exec(server.stdout + server.stderr)[0]}/profile.json`)).arrayBuffer());
    const [first, ...others] = await Promise.all(Array.from({ length: 4 }, download));
    assert.ok(first.includes('"f49"') && others.every((other) => other.equals(first)));
  } finally {
    server.child.kill('SIGINT');
  }
  assert.equal(await server.ended, 0);
});

for (const [sampler, setup, available] of samplers) {
  test(`${sampler}: record follows threads, and native code gets its lines`, available, () => {
    const session = new Session(setup);
    session.record(['-g', '--', 'sh', '-c', '"$0" threads && "$1" spin', program('known_jit'), program('behave')]);
    assert.ok(session.samplesOf('thread3') > 0);
    assert.ok(json(['annotate', session.profile, '-f', 'spin_late']).instructions.some((row) => row.source?.length));
  });
}

const [[, java, hasJava]] = jdks;

test('record -p asks a runtime for its code while sampling goes on', hasJava, async () => {
  const jvm = background([java, '-Xbatch', ...calls('wait')]);
  try {
    await jvm.says(/warm/);
    const session = new Session();
    await attachForWork(session, jvm.child.pid);
    assert.ok(session.samplesOf('Calls.keptStatic') > 0);
  } finally {
    jvm.child.stdin.end();
  }
  assert.equal(await jvm.ended, 0);
});
