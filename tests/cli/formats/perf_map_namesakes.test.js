// A perf map has no line tables, so it cannot say which of V8's nameless bodies a compilation is of.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { json } from '../../support/jitscope.js';
import { PerfData, saveRecording } from '../../support/recordings.js';

/** The samples of each function, when the Nth symbol's code has N, unless it is interpreted. */
function samplesByFunction(symbols) {
  const perf = new PerfData().mmap({ address: 0x10000, size: 0x10000 });
  const lines = symbols.map((symbol, index) => {
    const address = 0x10000 + 0x100 * index;
    if (!symbol.includes('~')) perf.sample({ ip: address, count: index + 1 });
    return `${address.toString(16)} 40 ${symbol}\n`;
  });
  return json(['report', saveRecording({ perf, map: lines.join('') })]).functions.map((row) => row.samples);
}

test('two bodies from eval stay apart', () => {
  assert.deepEqual(samplesByFunction(['JS:~ :1:20', 'JS:~ :1:20', 'JS:* :1:20', 'JS:* :1:20']), [4, 3]);
  assert.deepEqual(samplesByFunction(['JS:~ :1:20', 'JS:^ :1:20', 'JS:~ :1:20', 'JS:* :1:20']), [4, 2]);
});

test('one body keeps its compilations', () => {
  assert.deepEqual(samplesByFunction(['JS:~ :1:20', 'JS:^ :1:20', 'JS:* :1:20', 'JS:* :1:20']), [9]);
  assert.deepEqual(samplesByFunction(['JS:~f /a.js:1:20', 'JS:~f /a.js:1:20', 'JS:*f /a.js:1:20', 'JS:*f /a.js:1:20']), [7]);
});
