// The command line of bench/run. docs/performance.md describes the rows.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { announced, temporaryDirectory } from './measure.js';
import { ROWS } from './rows.js';

const USAGE = `usage: bench/run [--inputs DIRECTORY] [--runs N] [--other JITSCOPE] [ROW...]
  --inputs DIRECTORY  keep the recordings there, and reuse those it holds (1.5 GB)
  --runs N            how many runs a median is taken of (default 5)
  --other JITSCOPE    another build, which the row \`programs\` also runs
  ROW                 ${Object.keys(ROWS).join(', ')} (default: all)`;

const { values, positionals } = parseArgs({
  options: { inputs: { type: 'string' }, runs: { type: 'string', default: '5' }, other: { type: 'string' }, help: { type: 'boolean' } },
  allowPositionals: true,
});
const runs = Number(values.runs);
if (values.help || !(runs >= 1) || positionals.some((name) => !Object.hasOwn(ROWS, name))) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}

const other = values.other && path.resolve(values.other);
const bench = { inputs: path.resolve(values.inputs ?? temporaryDirectory()), scratch: temporaryDirectory(), runs, other };
fs.mkdirSync(bench.inputs, { recursive: true });
const load = os.loadavg()[0].toFixed(1);
/** @type {string[][]} */
const lines = [['row', 'work', 'measured', 'against', 'result'], ['---', '---', '---:', '---:', '---']];
for (const [name, measureRow] of Object.entries(ROWS)) {
  if (positionals.length && !positionals.includes(name)) continue;
  try {
    lines.push(...announced(name, () => measureRow(bench)).map((line) => [name, ...line]));
  } catch (error) {
    console.error(`${name} failed: ${error}`);
    process.exitCode = 1;
  }
}
console.log(`${os.cpus().length} cores of ${os.cpus()[0].model}, load ${load} at the start, Node ${process.versions.node}, ${runs} runs.\n`);
for (const line of lines) console.log(`| ${line.join(' | ')} |`);
