// Reads a profile's stacks, for tests of unwinding.
import { json, ok, sum } from './jitscope.js';
import { assertShareAtLeast } from './statistics.js';

export const CUT = '[cut stack]';

/** Each distinct stack as `{ path, samples }`. A path has the outermost function first, joined by ';'. */
export function stacksOf(input) {
  return ok(['export', input, '--format', 'folded']).stdout.trim().split('\n').map((line) => {
    const [, path, samples] = /^(.*) (\d+)$/.exec(line);
    return { path, samples: Number(samples) };
  });
}

const WHOLE_SHARE = 0.98;

/** Asserts that at least WHOLE_SHARE of the samples whose path matches `selected` match `expected` too. */
export function assertPaths(stacks, selected, expected) {
  const chosen = stacks.filter(({ path }) => selected.test(path));
  const wrong = chosen.filter(({ path }) => !expected.test(path));
  const total = sum(chosen, (stack) => stack.samples);
  assertShareAtLeast(total - sum(wrong, (stack) => stack.samples), total, WHOLE_SHARE, `${expected}, but ${wrong[0]?.path.slice(0, 2000)}`);
}

export function assertStacksAreWhole(input) {
  const { samples, stacks } = json(['report', input]);
  assertShareAtLeast(stacks.whole, samples, WHOLE_SHARE, 'with whole stacks');
}
