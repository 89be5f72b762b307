// A profile's functions as they were written, inlined ones too, with their calls and holders.

import { placeOfFunction, readBlock } from './data.js';
import { el, link, qualifiedName, set } from './dom.js';
import { percentOf } from './format.js';
import { codeFragment, fragmentOf } from './route.js';

/**
 * @typedef {object} Call
 * @property {WrittenFunction} other
 * @property {number} samples
 * @property {number} weight
 * @property {number} inlinedPercent
 * @property {string} [cost]
 */

export class WrittenFunction {
  /**
   * @param {import('./data.js').Profile} profile
   * @param {WrittenRow} row
   */
  constructor(profile, [id, samples, weight, totalSamples, totalWeight, inlinedWeight, name = '', signature = null, module = null, position = null]) {
    this.profile = profile;
    this.id = id;
    /** Undefined if it was only ever inlined. */
    this.compiled = profile.functionsById.get(id);
    this.name = this.compiled?.name ?? name;
    this.signature = this.compiled?.signature ?? signature;
    this.place = this.compiled?.place ?? placeOfFunction(module, position);
    this.samples = samples;
    this.weight = weight;
    this.percent = percentOf(weight, profile.data.weight);
    this.totalSamples = totalSamples;
    this.totalWeight = totalWeight;
    this.totalPercent = percentOf(totalWeight, profile.data.weight);
    this.inlinedPercent = percentOf(inlinedWeight, weight);
    /** Per operation of a benchmark, in itself and with its callees; or empty. */
    this.cost = '';
    this.totalCost = '';
    /** @type {Call[]} Hottest first, as are the two below. */
    this.callers = [];
    /** @type {Call[]} */
    this.callees = [];
    /** @type {{ compilation: import('./data.js').Compilation, percent: number }[]} With its share of the run in each. */
    this.holders = [];
  }

  /** Leads to where most of its time went: its own code, or a holder with its instructions marked. */
  get codeFragment() {
    const [holder] = this.holders;
    if (holder && (!this.compiled || holder.percent > (this.compiled.percent ?? 0))) return codeFragment(holder.compilation, null, this.id);
    return this.compiled ? codeFragment(this.compiled.hottest) : null;
  }

  get callsFragment() {
    return fragmentOf({ view: 'calls', side: this.profile.side || null, function: this.id });
  }

  /** @param {string | null} fragment */
  link(fragment) {
    const label = [qualifiedName(this.name), this.signature && el('span.signature.clip.dim', this.signature)];
    return set(fragment ? link(fragment, label) : el('span', label), { class: 'clip function', title: this.name + (this.signature ?? ''), tabindex: -1 });
  }
}

export class Written {
  /**
   * @param {import('./data.js').Profile} profile
   * @param {WrittenData} data
   */
  constructor(profile, data) {
    this.profile = profile;
    this.data = data;
    /** Hottest first. */
    this.functions = data.functions.map((row) => new WrittenFunction(profile, row)).sort((a, b) => b.weight - a.weight || b.totalWeight - a.totalWeight);
    this.byId = new Map(this.functions.map((one) => [one.id, one]));
    for (const [id, cost, totalCost] of data.costs) Object.assign(this.byId.get(id) ?? {}, { cost, totalCost });
    for (const [from, to, samples, weight, inlinedPercent, cost] of data.calls) {
      const [caller, callee] = [this.byId.get(from), this.byId.get(to)];
      if (!caller || !callee) continue;
      caller.callees.push({ other: callee, samples, weight, inlinedPercent, cost });
      callee.callers.push({ other: caller, samples, weight, inlinedPercent, cost });
    }
    for (const [id, holder, weight] of data.holders) {
      const compilation = profile.compilations.get(holder);
      if (compilation) this.byId.get(id)?.holders.push({ compilation, percent: percentOf(weight, profile.data.weight) ?? 0 });
    }
    for (const { callers, callees, holders } of this.functions) {
      for (const calls of [callers, callees]) calls.sort((a, b) => b.weight - a.weight || a.other.id - b.other.id);
      holders.sort((a, b) => b.percent - a.percent || a.compilation.id - b.compilation.id);
    }
  }

  /**
   * The weight of the samples that have one of those functions on their stack, each sample once.
   * @param {WrittenFunction[]} functions
   * @param {Maybe<StackData>} stacks Null in a page that leaves them out.
   */
  weightBeneath(functions, stacks) {
    if (functions.length < 2) return functions[0]?.totalWeight ?? 0;
    if (!stacks) return null;
    const ids = new Set(functions.map(({ id }) => id));
    const isBeneath = new Uint8Array(stacks.up.length);
    let weight = 0;
    stacks.up.forEach((distance, node) => {
      isBeneath[node] = Number(isBeneath[node - distance] || ids.has(stacks.functions[node]));
      if (isBeneath[node]) weight += stacks.weights[node];
    });
    return weight;
  }
}

/** @type {Map<import('./data.js').Profile, Promise<Written>>} */
const writtenOfProfiles = new Map();

/** @param {import('./data.js').Profile} profile */
export function readWritten(profile) {
  const written = writtenOfProfiles.get(profile) ?? readBlock(`written-${profile.side}`).then((data) => new Written(profile, data));
  writtenOfProfiles.set(profile, written);
  return written;
}
