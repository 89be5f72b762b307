// Inputs on which quadratic work would take several times the cap. bench/growth.js measures ratios.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import { axes, prepare } from '../../../bench/growth/cases.js';
import { capped } from '../../support/capped.js';
import { scratch } from '../../support/jitscope.js';

function inputs(name, size) {
  const argumentsOf = prepare(axes.find((axis) => axis.name === name), size, scratch());
  return (command) => {
    const { status, stdout, stderr } = capped(argumentsOf(command), { seconds: 10 });
    assert.equal(status, 0, stderr);
    return stdout;
  };
}

test('recordings with many compilations of one function are merged', () => {
  const run = inputs('compilations of one function', 60_000);
  run('import A B -o SAVED');
  assert.match(run('report SAVED'), /240,000 samples/);
});

test('JSON for all compilations names only a few others beside each', () => {
  const lengths = (name, list) => JSON.parse(inputs(name, 300)('annotate A -f f0 -c all --format json')).compilations.map((each) => list(each).length);
  assert.equal(Math.max(...lengths('compilations of one function', (each) => each.other_compilations)), 16);
  assert.deepEqual(lengths('compilations that inline one method', (each) => each.inlined.holders), Array(300).fill(8));
});

test('a page is made for a function with many compilations', () => {
  assert.match(inputs('compilations of one function', 15_000)('report A --format html'), /<\/html>/);
});

test('the lines of deeply inlined code are listed, also on a page', () => {
  assert.match(inputs('inline depth', 15_000)('report A --format html'), /<\/html>/);
});

test('thousands of inputs are added together', () => {
  const run = inputs('inputs', 4000);
  run('import A* -o SAVED');
  assert.match(run('report SAVED'), /80,000 samples/);
});
