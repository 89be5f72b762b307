import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { run, scratch } from '../support/jitscope.js';

// Each run takes the next of the operators that it is given.
const source = `
const fs = require('fs');
const [counter, operators] = process.argv.slice(2);
fs.appendFileSync(counter, '.');
const operator = operators[fs.statSync(counter).size % operators.length];
const hot = new Proxy(eval('(function hot(x) { for (let i = 0; i < 50; i++) x = ((x * 31) ' + operator + ' i) & 1023; return x; })'), {});
let x = 1;
for (let i = 0; i < 2e6; i++) x = hot(x);`;

function compare(base, other) {
  const cwd = scratch();
  fs.writeFileSync(path.join(cwd, 'work.js'), source);
  const command = (counter, operators) => `node --no-concurrent-recompilation --no-use-osr work.js ${counter} '${operators}'`;
  const { status, stdout, stderr } = run(['compare', '--runs', '2', '--warmup', '0', '-f', 'hot', '--fail-on', 'changed',
    '--format', 'json', command('a', base), command('b', other)], { cwd });
  return { status, stderr, hot: JSON.parse(stdout).functions[0] };
}

test('code that differs between the sides trips the gate', () => {
  const { status, hot } = compare('+', '^');
  assert.equal(status, 1);
  assert.deepEqual(hot.code_variants, { base: 1, new: 1, shared: false });
  assert.ok(hot.rows.some((row) => row.kind !== 'same' && /^xor/.test(row.new?.text)));
});

test('code that varies between the runs of one side is said, and does not', () => {
  const { status, stderr, hot } = compare('+^', '+');
  assert.equal(status, 0);
  assert.deepEqual(hot.code_variants, { base: 2, new: 1, shared: true });
  assert.match(stderr, /2 different codes for hot in the 2 base runs/);
});
