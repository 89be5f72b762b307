#!/usr/bin/env node
// How many of the calls that .NET's JIT names in its own listings does jitscope name, and is any
// name wrong? The program is the SDK's C# compiler. Exits with 1 below 95%, or on a wrong name.
//   JITSCOPE_BUILD=DIRECTORY bench/dotnet-names.js [--methods N] [--verbose] [MAJOR...]
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';

import { compareWithListings, cscCommand, recordWithListings } from '../tests/support/jit_disasm.js';
import { scratch, sum, workload } from '../tests/support/jitscope.js';

const { values, positionals } = parseArgs({
  options: { methods: { type: 'string', default: '500' }, verbose: { type: 'boolean' } },
  allowPositionals: true,
});
const kinds = ['helper', 'direct', 'interface', 'virtual', 'delegate'];
// Methods are promoted at once, as the JIT lists no precompiled code.
const environment = { DOTNET_TC_CallCountingDelayMs: '0' };

// Enough copies of a program that the compiler's hot methods reach the last tier.
const source = path.join(scratch(), 'Copies.cs');
const program = fs.readFileSync(workload('cs', 'Program.cs'), 'utf8');
fs.writeFileSync(source, Array.from({ length: 60 }, (_, i) => `namespace Copy${i} {\n${program}\n}\n`).join(''));

console.log(`| runtime | compilations inspected | their samples | compared | ${kinds.join(' | ')} | all | wrong |\n|${' --- |'.repeat(kinds.length + 6)}`);
for (const major of positionals.length ? positionals : ['8', '10']) {
  const command = cscCommand(major, [source], `${source}.dll`, ['-target:library', '-parallel-', '-unsafe']);
  const result = compareWithListings(recordWithListings(command, environment), Number(values.methods));
  const counts = kinds.map((kind) => result.kinds[kind] ?? { named: 0, total: 0 });
  const share = sum(counts, (each) => each.named) / sum(counts, (each) => each.total);
  const { sampled, inspected } = result;
  const reach = [`${inspected.compilations} of ${sampled.compilations}`, `${((100 * inspected.samples) / sampled.samples).toFixed(0)}%`];
  const cells = [`.NET ${major}`, ...reach, result.compilations, ...counts.map(({ named, total }) => `${named} of ${total}`)];
  console.log(`| ${cells.join(' | ')} | ${(100 * share).toFixed(1)}% | ${result.wrong.length} |`);
  for (const line of result.wrong) console.error(`wrong: ${line}`);
  for (const line of values.verbose ? result.missed : []) console.error(`missed: ${line}`);
  if (result.wrong.length || !(share >= 0.95)) process.exitCode = 1;
}
