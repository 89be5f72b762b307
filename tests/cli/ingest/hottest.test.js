// `annotate` of a perf.data looks up only what the hottest function needs. It must show the same as
// it does for the imported profile, where everything was looked up.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { corpus, json, needsCorpus, ok, scratch, sum } from '../../support/jitscope.js';
import { CONTEXT, Jitdump, PerfData, saveRecording } from '../../support/recordings.js';

function sameAsImported(input) {
  const profile = path.join(scratch(), 'whole.profile');
  ok(['import', '-o', profile, input]);
  const [quick, whole] = [input, profile].map((file) => json(['annotate', file, '--compilation', 'all']));
  assert.deepEqual(quick, whole);
  return quick.compilations;
}

const FUNCTIONS = 200;
const CALL = [0xff, 0xd0]; // call rax
const start = (index, tier) => 0x100000 + 0x1000 * index + 0x100 * tier;

/** Random stacks, with recursion and kernel leaves, that are too many to be all in the subsample. */
function crowd(seed, leafOf) {
  const random = (limit) => (seed = (seed * 48271) % 0x7fffffff) % limit;
  const dump = new Jitdump();
  for (let index = 0; index < FUNCTIONS; index++) {
    for (const [tier, mark] of ['^', '*'].entries())
      dump.load({ address: start(index, tier), name: `JS:${mark}f${index} /a.js:${index + 1}:1`, code: [...CALL, ...CALL, ...CALL, 0xc3] });
  }
  const perf = new PerfData({ stacks: true }).announce();
  const [samples, weights] = [0, 0].map(() => Array(FUNCTIONS).fill(0));
  const count = 40;
  for (let i = 0; i < 1500; i++) {
    const { index, period = 1000 } = leafOf(random);
    const ip = start(index, random(2)) + 2 * random(4);
    const callers = Array.from({ length: random(9) }, () => start(random(3) ? random(FUNCTIONS) : random(3), random(2)) + 2 + 2 * random(3));
    const time = 1000 + i;
    if (random(10)) {
      perf.sample({ time, ip, callers, period, count });
      samples[index] += count;
      weights[index] += count * period;
    } else {
      perf.sample({ time, ip: -0x1000, kernel: true, chain: [CONTEXT.KERNEL, -0x1000, -0x2000, CONTEXT.USER, ip, ...callers], count });
    }
  }
  const hottest = weights.indexOf(Math.max(...weights));
  return { input: saveRecording({ perf, dump }), name: `f${hottest}`, samples: samples[hottest] };
}

const shapes = {
  'one function leads': (random) => ({ index: random(4) ? random(FUNCTIONS) : 1 }),
  'three functions are nearly tied': (random) => ({ index: random(2) ? random(FUNCTIONS) : random(3) }),
  'the profile is flat': (random) => ({ index: random(FUNCTIONS) }),
  'a few samples hold most of the weight': (random) => (random(100) ? { index: random(3) } : { index: 77, period: 1e6 }),
};

for (const [seed, [shape, leafOf]] of Object.entries(shapes).entries()) {
  test(shape, () => {
    const { input, name, samples } = crowd(seed + 1, leafOf);
    const shown = sameAsImported(input);
    assert.deepEqual(shown.map((entry) => entry.function), [name, name]);
    assert.equal(sum(shown, (entry) => entry.compilation.samples), samples);
  });
}

test('real recordings', needsCorpus, () => {
  const inputs = fs.readdirSync(corpus('recordings')).map((name) => corpus('recordings', name, 'perf.data')).filter(fs.existsSync);
  assert.ok(inputs.length > 5);
  for (const input of inputs) sameAsImported(input);
});
