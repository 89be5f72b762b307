// Records a JIT whose profile is known by construction: tests/programs/known_jit.c.
// Runs alone: the ptrace sampler misses samples while it waits for a CPU, which would skew the shares.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import { json, program, sum } from '../../support/jitscope.js';
import { needsNamespaces, needsRoot, NEW_NAMESPACES, samplers, Session } from '../../support/recorder.js';
import { assertShare, assertShareAtLeast } from '../../support/statistics.js';

const jit = program('known_jit');

/** `expected` gives each function's compilations in units of time. */
function assertShares(session, expected) {
  const report = session.report();
  const rows = Object.keys(expected).map((name) => report.functions.find((row) => row.name === name));
  assert.ok(rows.every(Boolean), JSON.stringify(report.functions.slice(0, 5)));
  const total = sum(rows, (row) => row.samples);
  // The program reads its clock, and the kernel charges system calls by whole ticks.
  const rest = sum(report.functions, (row) => (row.name.includes('clock_gettime') ? 0 : row.samples));
  assertShareAtLeast(total, rest, 0.9, 'in the JIT code');
  const allUnits = sum(Object.values(expected).flat(), (units) => units);
  for (const { name, compilations } of rows) {
    assert.equal(compilations.length, expected[name].length, JSON.stringify(compilations));
    for (const [index, units] of expected[name].entries()) assertShare(compilations[index].samples, total, units / allUnits, name);
  }
}

const REUSE = { first: [1, 3], second: [2] };
const scenarios = {
  reuse: REUSE,
  deleted: REUSE,
  move: { mover: [3], squatter: [1] },
  fork: { inherited: [2], parent_only: [1], child_only: [1] },
  threads: { thread1: [1], thread2: [2], thread3: [3] },
};

for (const [sampler, setup, available] of samplers) {
  for (const [scenario, expected] of Object.entries(scenarios)) {
    test(`${sampler}: attribution with ${scenario}`, available, () => {
      const session = new Session({ ...setup, ordinary: true });
      session.record(['--', session.reachable(jit), scenario]);
      assertShares(session, expected);
    });
  }

  test(`${sampler}: a killed program's unflushed dump is recovered, and stays its own`, available, () => {
    const session = new Session(setup);
    session.record(['--', jit, 'killed'], { status: 128 + 9 });
    assertShares(session, REUSE);
    const [dump] = session.files();
    assert.equal(fs.statSync(`${session.cwd}/${dump}`).size, 0);
  });

  test(`${sampler}: a perf map is read and left, and its code gets live bytes`, available, () => {
    const session = new Session(setup);
    const { stdout } = session.record(['--', jit, 'map']);
    fs.unlinkSync(`/tmp/perf-${Number(stdout)}.map`);
    assertShares(session, { mapped: [2] });
    assert.equal(json(['annotate', session.profile]).instructions.length, 3);
  });

  for (const [scenario, expected] of Object.entries({ reuse: REUSE, map: { mapped: [2] }, 'map-at-exit': { mapped: [2] } })) {
    test(`${sampler}: ${scenario} in other pid and mount namespaces`, { skip: available.skip || needsNamespaces.skip }, () => {
      const session = new Session(setup);
      const script = `exec <"$0"; mount -t tmpfs none /tmp && cd /tmp && cat >jit && chmod +x jit && ./jit ${scenario}`;
      session.record(['-g', '--', ...NEW_NAMESPACES, 'sh', '-c', script, jit]);
      assertShares(session, expected);
      assert.ok(session.report().functions.some(({ name }) => name === 'main'));
      assert.deepEqual(session.files(), ['jitscope.profile']);
    });
  }
}

/** Runs the JIT without a map of its own, after `prepare` has put something at "$map". */
function recordWithPlantedMap(prepare) {
  const session = new Session();
  const script = `map=/tmp/perf-$$.map; line='70000000 40 planted'; ${prepare}; exec "$0" unmapped`;
  const { stdout, stderr } = session.record(['--', 'sh', '-c', script, jit]);
  fs.unlinkSync(`/tmp/perf-${Number(stdout)}.map`);
  return { stderr, planted: session.samplesOf('planted') };
}

test('a map with a current time stamp is believed', () => {
  assert.ok(recordWithPlantedMap('echo "$line" >$map; touch -d "1 minute" $map').planted > 0);
});

test('a map left by an earlier process with that pid is ignored', () => {
  assert.equal(recordWithPlantedMap('echo "$line" >$map.new; touch -d "1 minute ago" $map.new; mv $map.new $map').planted, 0);
});

test('a FIFO or a link to a device in place of a map is not opened', () => {
  for (const prepare of ['mkfifo $map', 'ln -s /dev/zero $map'])
    assert.match(recordWithPlantedMap(prepare).stderr, /perf-\d+\.map is not a regular file/);
});

test("another user's map is not trusted", needsRoot, () => {
  const { stderr, planted } = recordWithPlantedMap('echo "$line" >$map.new; chown 12345 $map.new; mv $map.new $map');
  assert.match(stderr, /belongs to another user/);
  assert.equal(planted, 0);
});

test("another user's dump is not trusted", needsRoot, () => {
  const session = new Session();
  const { stderr } = session.record(['--', 'sh', '-c', ': >jit-$$.dump; chown 12345 jit-$$.dump; exec "$0"', jit]);
  assert.match(stderr, /jit-\d+\.dump belongs to another user/);
  assert.equal(session.samplesOf('first'), 0);
});
