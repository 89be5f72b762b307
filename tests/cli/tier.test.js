// Which compilation --tier picks, and which one diff compares by default.
import assert from 'node:assert/strict';
import test from 'node:test';

import { json, refuses } from '../support/jitscope.js';
import { Jitdump, PerfData, saveRecording } from '../support/recordings.js';

/** A recording of one .NET method, from the number of samples in each of its tiers, given as an object or as [tier, samples, additions]. */
function recording(tiers) {
  const dump = new Jitdump();
  const perf = new PerfData().announce();
  (Array.isArray(tiers) ? tiers : Object.entries(tiers)).forEach(([tier, count, additions = 1], index) => {
    const address = 0x1000 * (index + 1);
    dump.load({ address, name: `void [bench] Bench::Copy()[${tier}]`, code: [...Array(additions).fill([0x48, 0x83, 0xc0, 0x01]).flat(), 0xc3] });
    if (count) perf.sample({ ip: address, count });
  });
  return saveRecording({ dump, perf });
}

const base = recording({ QuickJitted: 5, InstrumentedTier: 900, OptimizedTier1OSR: 200, OptimizedTier1: 20 });
const changed = recording({ QuickJitted: 5, InstrumentedTier: 800, OptimizedTier1: 30 });
const comparedTiers = (...args) => Object.values(json(['diff', ...args]).functions[0]).flatMap((side) => side?.compilation?.tier ?? []);

test('--tier takes a name, its end, a kind or a part', () => {
  const picks = { quickjitted: 'QuickJitted', Tier1: 'OptimizedTier1', osr: 'OptimizedTier1OSR', baseline: 'QuickJitted', optimized: 'OptimizedTier1OSR', Instr: 'InstrumentedTier' };
  for (const [wanted, tier] of Object.entries(picks))
    for (const command of ['annotate', 'probes']) assert.equal(json([command, base, '--tier', wanted]).compilation.tier, tier);
  refuses(['annotate', base, '--tier', 'C2'], /no compilation in the tier 'C2'; it has QuickJitted, InstrumentedTier, /);
  refuses(['annotate', base, '--tier', 'Tier1', '--compilation', 'all'], /give only one/);
});

test('diff compares the final tier where both sides have it', () => {
  for (const choice of [[], ['-f', 'Copy']]) {
    assert.deepEqual(comparedTiers(base, changed, ...choice), ['OptimizedTier1', 'OptimizedTier1']);
    assert.deepEqual(comparedTiers(base, changed, ...choice, '--tier', 'instrumented'), ['InstrumentedTier', 'InstrumentedTier']);
    refuses(['diff', base, changed, ...choice, '--tier', 'OSR'], /in the tier 'OSR'/);
  }
  assert.deepEqual(comparedTiers(base, recording({ InstrumentedTier: 800 })), ['InstrumentedTier', 'InstrumentedTier']);
});

test('where samples leave the choice to chance, diff compares like with like', () => {
  const isChanged = (...sides) => json(['diff', ...sides.map(recording)]).functions[0].code_changed;
  const warm = ['QuickJitted', 900];
  assert.equal(isChanged([warm, ['OptimizedTier1', 3, 2], ['OptimizedTier1', 2, 3]], [warm, ['OptimizedTier1', 3, 3]]), false);
  const finalDiffers = (samples) => [2, 3].map((additions) => [['QuickJitted', samples], ['OptimizedTier1', 1, additions]]);
  assert.equal(isChanged(...finalDiffers(8)), false);
  assert.equal(isChanged(...finalDiffers(9)), true);
});
