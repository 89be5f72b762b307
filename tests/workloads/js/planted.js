// Three benchmarks with marker lines. The argument lengthens the second loop of `two` by that
// percentage. Each step of a loop waits for the one before, so its time follows its length.
const fs = require('node:fs');

const LENGTH = 10_000;
const plantedLength = 3 * LENGTH + (3 * LENGTH * Number(process.argv[2])) / 100;

function one(x) {
  for (let i = 0; i < LENGTH; i++) x = Math.imul(x, x) + i | 0;
  return x;
}

function two(x) {
  for (let i = 0; i < LENGTH; i++) x = Math.imul(x, x) ^ i;
  for (let i = 0; i < plantedLength; i++) x = Math.imul(x, x) + i | 0;
  return x;
}

function three(x) {
  for (let i = 0; i < LENGTH; i++) x = Math.imul(x, x) - i | 0;
  return x;
}

let sink = 1;
function repeat(benchmark, ms) {
  let operations = 0;
  for (const end = performance.now() + ms; performance.now() < end; operations++) sink = benchmark(sink) & 0xffff;
  return operations;
}

for (let round = 0; round < 5; round++) for (const benchmark of [one, two, three]) repeat(benchmark, 5);
for (const benchmark of [one, two, three]) {
  fs.writeSync(1, `# jitscope start ${benchmark.name}\n`);
  fs.writeSync(1, `# jitscope stop ${repeat(benchmark, benchmark === two ? 200 : 80)}\n`);
}
