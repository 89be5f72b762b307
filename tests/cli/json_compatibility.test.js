// Scripts depend on every key that a release has printed. The samples in fixtures/json hold those keys:
// add to a sample when an output gains one, and never remove any.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { count, needsBreakpoints } from '../support/counts.js';
import { fixture, json, program, scratch } from '../support/jitscope.js';
import { arm64, longerArm64, stdio, x86 } from '../support/listings.js';
import { Session } from '../support/recorder.js';

const cwd = scratch();
for (const [name, code] of Object.entries({ 'base.txt': arm64, 'new.txt': longerArm64, 'x86.txt': x86 }))
  fs.writeFileSync(path.join(cwd, name), stdio(code, { counts: true }));
fs.copyFileSync(fixture('format-1.profile'), path.join(cwd, 'jitscope.profile'));
fs.symlinkSync(program('scored'), path.join(cwd, 'scored'));

function countResult() {
  const result = count(new Session(), ['-f', 'nest', '--', program('counted'), 'nest', '10']);
  delete result.stdout;
  delete result.stderr;
  return result;
}

const outputs = {
  report: () => json(['report'], { cwd }),
  annotate: () => json(['annotate', '--compilation', 'all'], { cwd }),
  'annotate-listing': () => json(['annotate', 'x86.txt'], { cwd }),
  diff: () => json(['diff', 'base.txt', 'new.txt'], { cwd }),
  compare: () => json(['compare', '--runs', '2', '--warmup', '0', '--metric', 'took ([0-9]+)', '--better', 'lower',
    './scored work 100 100; echo took 5', './scored work 100 100; echo took 6'], { cwd }),
  probes: () => json(['probes', 'x86.txt'], { cwd }),
  count: countResult,
  inlining: () => json(['inlining', '--by', 'reason'], { cwd }),
  doctor: () => json(['doctor']),
};

/** Every place in a value, such as `.functions[].name`, with the types other than null that are found there. */
function shapeOf(value, place = '', shape = new Map()) {
  if (!shape.has(place)) shape.set(place, new Set());
  if (value === null) return shape;
  shape.get(place).add(Array.isArray(value) ? 'array' : typeof value);
  if (typeof value === 'object')
    for (const [key, item] of Object.entries(value)) shapeOf(item, Array.isArray(value) ? `${place}[]` : `${place}.${key}`, shape);
  return shape;
}

/** What a script written against the sample would miss in the output. */
function breaks(sample, output) {
  const now = shapeOf(output);
  return [...shapeOf(sample)].flatMap(([place, types]) => {
    if (!now.has(place)) return [`${place} is gone`];
    return [...now.get(place)].filter((type) => types.size && !types.has(type)).map((type) => `${place} became ${type}`);
  });
}

test('a removed key or a changed type is a break, and an addition is not', () => {
  const sample = { a: [{ b: 1, c: null }] };
  assert.deepEqual(breaks(sample, { a: [{ b: null, c: 'x', d: 2 }], e: 3 }), []);
  assert.deepEqual(breaks(sample, { a: [{ b: '1' }] }), ['.a[].b became string', '.a[].c is gone']);
});

for (const [name, produce] of Object.entries(outputs))
  test(`${name} keeps the keys of its sample`, name === 'count' ? needsBreakpoints : {}, () => {
    const output = produce();
    assert.equal(output.version, 1);
    assert.deepEqual(breaks(JSON.parse(fs.readFileSync(fixture('json', `${name}.json`), 'utf8')), output), []);
  });
