// The commands that are run on each kind of input. A and B stand for two inputs that differ a
// little, SAVED for a profile that the first command makes, and A* for A with the files that are
// named like it.
import fs from 'node:fs';
import path from 'node:path';
import { PID } from '../synthetic.js';
import { loggedRecordings, recordings } from './recordings.js';
import { harnessOutputs, listings, manyInputs, maps, pastes, runtimeLogs, stacks } from './texts.js';

const inFormats = (command, formats) => formats.map((format) => `${command} --format ${format}`);

const onSamples = [
  'import A B -o SAVED',
  ...inFormats('report SAVED -n 0 --sort total', ['text', 'json', 'markdown', 'html']),
  ...['source', 'line', 'category', 'module', 'tier'].map((by) => `report A -n 0 --by ${by}`),
  'calls A -f f0 -n 0',
  ...inFormats('export A', ['firefox', 'pprof', 'folded']),
  'diff A B -n 0',
  'view A',
];
const onCode = [
  ...inFormats('annotate A -f f0 -c all --full', ['text', 'json']),
  'annotate A -f f0 -c all --source --format markdown',
  'diff A B -f f0 --format html',
  'probes A --mode full',
  `report A --time 0,1000 --pid ${PID}`,
];
const onLogs = ['import A -o SAVED', 'inlining SAVED -n 0', 'inlining SAVED -n 0 --by compilation --format json'];
const onJoinedLogs = ['import A* -o SAVED', 'import B* -o OTHER', ...inFormats('inlining SAVED -n 0', ['text', 'html']),
  'diff SAVED OTHER -n 0 --format json', 'report SAVED --format html'];

/** Each has a name, a usual size, a function that writes FOLDER/input, and commands. */
export const axes = [
  [recordings, [...onSamples, ...onCode]],
  [loggedRecordings, onJoinedLogs],
  [stacks, ['import A B -o SAVED', 'report A -n 0', 'calls A -f f0', 'export A --format folded']],
  [maps, ['import A -o SAVED', 'diff A B']],
  [listings, ['import A -o SAVED', 'annotate SAVED -f f0 -c all', 'diff A B']],
  [pastes, ['diff A']],
  [runtimeLogs, onLogs],
  [harnessOutputs, ['bench -o SAVED -- cat A', ...inFormats('report SAVED', ['text', 'json']), ...inFormats('diff SAVED SAVED', ['text', 'html'])]],
  [manyInputs, ['import A* -o SAVED']],
].flatMap(([group, commands]) => Object.entries(group).map(([name, [size, write]]) => ({ name, size, write, commands })));

/** Writes an axis's inputs into a new folder, and returns a function that gives a command's arguments. */
export function prepare(axis, size, folder) {
  const files = { SAVED: path.join(folder, 'saved'), OTHER: path.join(folder, 'other') };
  ['A', 'B'].forEach((side, variant) => {
    fs.mkdirSync(path.join(folder, side), { recursive: true });
    axis.write(path.join(folder, side), size, variant);
    files[side] = path.join(folder, side, 'input');
    files[`${side}*`] = fs.readdirSync(path.join(folder, side)).filter((name) => name.startsWith('input')).map((name) => path.join(folder, side, name));
  });
  return (command) => command.split(' ').flatMap((word) => files[word] ?? word);
}
