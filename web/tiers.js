// Tiers of one kind share a colour in every runtime.

import { clipped, el } from './dom.js';

/** @type {[RegExp, string][]} The first match holds. */
const TIER_KINDS = [
  [/^native$/, 'native'],
  [/kernel/, 'kernel'],
  [/Ignition|Interpreter/i, 'interpreter'],
  [/Instrumented|Maglev/, 'middle'],
  [/PreJIT|ReadyToRun|R2R/, 'precompiled'],
  [/Sparkplug|Liftoff|Quick|MinOpt|Tier0|^C1/, 'baseline'],
  [/OSR/, 'osr'],
  [/Opt|TurboFan|^C2|JVMCI/, 'optimised'],
];

const TIER_ORDER = ['optimised', 'osr', 'middle', 'baseline', 'precompiled', 'interpreter', 'other', 'native', 'kernel'];

/** @param {string | null} tier */
const tierKind = (tier) => TIER_KINDS.find(([pattern]) => pattern.test(tier ?? ''))?.[1] ?? 'other';

/**
 * The class that sets --tier.
 * @param {string | null} tier
 */
export const tierClass = (tier) => `tier-${tierKind(tier)}`;

/**
 * Orders tiers from the most optimised.
 * @param {string | null} a
 * @param {string | null} b
 */
export const compareTiers = (a, b) =>
  TIER_ORDER.indexOf(tierKind(a)) - TIER_ORDER.indexOf(tierKind(b)) || (a ?? '').localeCompare(b ?? '');

/** @param {string | null} tier */
export const tierBadge = (tier) => clipped(`span.tier.${tierClass(tier)}`, tier ?? 'no tier');

/** @param {Iterable<string | null>} tiers */
export const tierLegend = (tiers) => el('.legend', [...new Set(tiers)].sort(compareTiers).map(tierBadge));
