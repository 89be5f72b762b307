// Trip counts of loop nests in real runtimes.
// Runs alone: counting starts after a time by the clock, when the JIT should have settled.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';

import { assertNear, count, countUntilDone, needsBreakpoints } from '../support/counts.js';
import { json, workload } from '../support/jitscope.js';
import { Session } from '../support/recorder.js';
import { dotnetCommand, dotnetEnvironment, FOREGROUND_JIT, javaClasses, needsDotnet, needsProgram } from '../support/runtimes.js';

// A JIT may peel one iteration off, which the 2% must allow for.
const [ROWS, COLUMNS] = [10, 64];
// Enough for every turn to see whole calls.
const BUDGET = '120000';

// The flags keep each nest a function of its own, and its loops as they were written.
const JAVA_FLAGS = ['-Xbatch', '-XX:+UseSerialGC', '-XX:LoopMaxUnroll=1', '-XX:-Inline', '-XX:-PartialPeelLoop'];
const RUNTIMES = [
  ['.NET', () => dotnetCommand('nest-cs', 10), 'Nests::', needsDotnet(10)],
  ['Node', () => [process.execPath, FOREGROUND_JIT, '--no-turbo-inlining', workload('js/nests.js')], '', {}],
  ['Java', () => ['java', ...JAVA_FLAGS, '-cp', javaClasses('nest-java'), 'Nests'], 'Nests.', needsProgram('javac')],
];

const busiest = (loops, depth) => loops.filter((loop) => loop.depth === depth).reduce((a, b) => (b.iterations > a.iterations ? b : a));

for (const [runtime, makeCommand, prefix, available] of RUNTIMES) {
  for (const nest of ['plain', 'branchy']) {
    test(`${runtime}: the trips of the ${nest} nest`, { skip: needsBreakpoints.skip || available.skip }, async () => {
      const session = new Session();
      const command = [...makeCommand(), nest, `${ROWS}`, `${COLUMNS}`];
      const flags = ['-f', prefix + nest, '--budget', BUDGET, '--duration', '60'];
      const result = await countUntilDone(session, [...flags, '--', ...command], dotnetEnvironment);
      const env = { ...process.env, ...dotnetEnvironment };
      assert.equal(result.stdout, execFileSync(command[0], command.slice(1), { input: '', encoding: 'utf8', env }));
      if (nest === 'branchy') assert.ok(result.probes.length > 4 && !result.exact && result.window.turns > 4);

      for (const { loops } of [result, json(['annotate', session.profile, '-f', prefix + nest])]) {
        assertNear(busiest(loops, 1).trips, ROWS, 0.02, JSON.stringify(loops));
        assertNear(busiest(loops, 2).trips, COLUMNS, 0.02, JSON.stringify(loops));
      }
    });
  }
}

test('Node with its default flags: a nest that was inlined is counted in its caller', needsBreakpoints, () => {
  const session = new Session();
  const command = [process.execPath, workload('js/inlined_nest.js'), session.profile, `${ROWS}`, `${COLUMNS}`];
  const result = count(session, ['-f', 'nest', '--delay', '2', '--budget', BUDGET, '--', ...command]);
  assert.equal(result.function, 'caller');
  assert.match(result.caveat, /nest no longer runs by itself/);
  const innermost = result.loops.reduce((a, b) => (b.iterations > a.iterations ? b : a));
  assertNear(innermost.trips, COLUMNS, 0.02, JSON.stringify(result.loops));
});
