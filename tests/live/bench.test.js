// `jitscope bench` on the examples for mitata and tinybench, and on a JVM that prints as JMH does.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json, ok, scratch, sourceDir, sum } from '../support/jitscope.js';
import { FOREGROUND_JIT, javaClasses, needs, needsProgram } from '../support/runtimes.js';
import { assertShareAtMost } from '../support/statistics.js';

function bench(command) {
  const profile = path.join(scratch(), 'bench.profile');
  ok(['bench', '-o', profile, '--', ...command]);
  return profile;
}

for (const harness of ['mitata', 'tinybench'])
  test(`the example for ${harness} prices each benchmark`, needs(fs.existsSync(path.join(sourceDir, 'node_modules', harness)), harness), () => {
    const profile = bench([process.execPath, FOREGROUND_JIT, path.join(sourceDir, `examples/bench/with-${harness}.js`)]);
    assert.deepEqual(json(['report', profile]).benchmarks.map((row) => row.name), ['checksum', 'countPeaks']);
    for (const name of ['checksum', 'countPeaks']) {
      const { loops, compilation } = json(['annotate', profile, '--benchmark', name]);
      assert.match(compilation.tier, /^(TurboFan|Maglev)/);
      assert.ok(loops.some((loop) => loop.percent > 50 && loop.ns_per_op > 0));
    }
  });

test('a method that was inlined into its stub opens as the stub, in the measured tier', needsProgram('javac'), () => {
  const profile = bench(['java', '-Xbatch', '-XX:CompileCommand=quiet', '-XX:CompileCommand=dontinline,Copy::*Stub', '-cp', javaClasses('harness-java'), 'Copy']);
  const report = json(['report', profile]);
  assert.equal(report.benchmarks[0].name, 'Copy.run (size=1000)');
  assertShareAtMost(sum(report.functions.filter((row) => row.name === 'Copy.prepare'), (row) => row.samples), report.samples, 0.002);
  for (const choice of [[], ['-f', 'Copy.run']]) {
    const code = json(['annotate', profile, ...choice]);
    assert.equal(code.function, 'Copy.run_avgt_jmhStub');
    assert.match(code.compilation.tier, /^C2/);
  }
});

test('set-up between operations is left out, with what it calls', needsProgram('javac'), () => {
  const apart = ['*Stub', 'churn'].map((method) => `-XX:CompileCommand=dontinline,Copy::${method}`);
  // The last word makes the command look like one of JMH's.
  const profile = bench(['java', '-Xbatch', '-XX:CompileCommand=quiet', ...apart, '-cp', javaClasses('harness-java'), 'Copy', 'org.openjdk.jmh.Main']);
  const { functions, samples, benchmarks: [benchmark] } = json(['report', profile, '--by', 'source']);
  const total = (name) => functions.find((row) => row.name === name)?.total_samples ?? 0;
  assertShareAtMost(total('Copy.refill') + total('Copy.prepare'), samples, 0.002);
  assertShareAtMost(total('Copy.mix_avgt_jmhStub') - total('Copy.mix'), samples, 0.15, 'in the stub and its clock');
  assert.ok(total('Copy.mix') > 0 && benchmark.on_cpu_ns_per_op > 0);
});
