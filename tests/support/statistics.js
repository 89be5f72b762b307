// Bounds for tests that sample or estimate. Give each the value that holds on average, not one with
// a margin: the margin comes from the number of samples. A correct result fails about once in a million.
import assert from 'node:assert/strict';

const FALSE_ALARM = 1e-6;
// By Chernoff's bound, a result whose surprise exceeds this has less than that probability.
const SURPRISE_LIMIT = -Math.log(FALSE_ALARM);

// A correct result is this surprising about once in a thousand times.
const CLOSE_CALL = SURPRISE_LIMIT / 3;

/** A result that passes narrowly is noted in the test's output. If that happens often, the expected value is wrong. */
function assertUnsurprising(surprise, complaint) {
  assert.ok(surprise <= SURPRISE_LIMIT, complaint);
  if (surprise > CLOSE_CALL) console.log(`close call: ${complaint.slice(0, 300)}`);
}

const relativeEntropy = (seen, expected) => (seen === 0 ? 0 : seen * Math.log(seen / expected));
const shareSurprise = (hits, total, share) => relativeEntropy(hits, total * share) + relativeEntropy(total - hits, total * (1 - share));
const countSurprise = (count, mean) => relativeEntropy(count, mean) - count + mean;
const asRange = (expected) => (Array.isArray(expected) ? expected : [expected, expected]);
const nearestIn = ([low, high], value) => Math.min(Math.max(value, low), high);

/**
 * Asserts that `hits` of `total` samples agree with a true share of `expected`, which is a number or
 * a range [low, high]. It also fails if there are so few samples that any result would have agreed.
 */
export function assertShare(hits, total, expected, what = '') {
  const surprise = (count) => shareSurprise(count, total, nearestIn(asRange(expected), count / total));
  const agrees = (count) => surprise(count) <= SURPRISE_LIMIT;
  const [low, high] = asRange(expected);
  assert.ok(total > 0 && !(low > 0 ? agrees(0) : high < 1 && agrees(total)), `${total} samples are too few to test a share of ${expected} ${what}`);
  assertUnsurprising(surprise(hits), `${hits} of ${total} samples is not a share of ${expected} ${what}`);
}

export const assertShareAtLeast = (hits, total, low, what) => assertShare(hits, total, [low, 1], what);
export const assertShareAtMost = (hits, total, high, what) => assertShare(hits, total, [0, high], what);

/** Asserts that a number of samples agrees with a mean of `expected`, a number or a range [low, high]. */
export function assertSampleCount(count, expected, what = '') {
  const surprise = (seen) => countSurprise(seen, nearestIn(asRange(expected), seen));
  assert.ok(surprise(0) > SURPRISE_LIMIT, `a mean of ${expected} samples is too small to test ${what}`);
  assertUnsurprising(surprise(count), `${count} samples is not a mean of ${expected} ${what}`);
}

/** Asserts that an estimate agrees with the truth, given the half-width of its own 95% interval. */
export function assertWithinError(estimate, truth, halfWidth, what = '') {
  const standardErrors = estimate === truth ? 0 : (1.96 * (estimate - truth)) / halfWidth;
  assertUnsurprising(estimate === null ? NaN : standardErrors ** 2 / 2, `${estimate} +-${halfWidth} is not ${truth} ${what}`);
}
