// Asks jitscope what it read from an input.
import { json, ok } from './jitscope.js';

/** The JSON report, with its `stderr` and the self samples of each sampled function in `counts`. */
export function read(input, args = [], options = {}) {
  const { stdout, stderr } = ok(['report', '--format', 'json', input, ...args], options);
  const report = JSON.parse(stdout);
  const sampled = report.functions.filter((entry) => entry.samples);
  return { ...report, stderr, counts: Object.fromEntries(sampled.map((entry) => [entry.name, entry.samples])) };
}

export const compilationsOf = (report) => report.functions.flatMap((entry) => entry.compilations);
export const namesIn = (report) => report.functions.map((entry) => entry.name).sort();
export const annotation = (input, name, ...args) => json(['annotate', input, '-f', name, ...args]);
