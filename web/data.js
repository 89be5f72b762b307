// Reads the page's blocks of data.

import { percentOf, quoted } from './format.js';
import { defineTiers } from './tiers.js';

/** @type {Map<string, Promise<any>>} */
const unpackedBlocks = new Map();

/** @param {string} name */
async function unpackBlock(name) {
  const element = document.getElementById(`block-${name}`);
  if (!element) throw new Error(`the file lacks its block "${name}"`);
  const text = element.textContent ?? '';
  if (element.getAttribute('type') === 'application/json') return JSON.parse(text);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream('deflate'))).json();
}

/** @param {string} name */
export function readBlock(name) {
  const block = unpackedBlocks.get(name) ?? unpackBlock(name);
  unpackedBlocks.set(name, block);
  return block;
}

/**
 * Such as "bench.js:12".
 * @param {string | null} module
 * @param {string | null} position
 */
export function placeOfFunction(module, position) {
  if (!module) return null;
  // A name such as "node:fs/promises" is not a path, so all of it is kept.
  const file = /^[a-z]+:(?!\/)[^,]*$/.test(module) ? module : module.replace(/.*\//s, '');
  return position ? `${file}:${position.split(':')[0]}` : file;
}

export class Compilation {
  /**
   * @param {ProfiledFunction} owner
   * @param {number} id
   * @param {number} index From 1.
   * @param {CompilationRow} row
   */
  constructor(owner, id, index, [tier, samples, weight, percent, size, loaded, ended, endReason, endPlace]) {
    this.owner = owner;
    this.id = id;
    this.index = index;
    this.tier = owner.runtime === 'kernel' ? 'kernel' : tier;
    this.samples = samples;
    this.percent = percent ?? percentOf(weight, owner.profile.data.weight);
    this.size = size;
    this.loaded = loaded;
    this.ended = ended;
    /** A routine end, unlike a deoptimisation. */
    this.wasReplaced = !!endReason?.startsWith('replaced');
    this.ending = endReason && (endPlace ? `${endReason} at ${endPlace}` : endReason);
  }

  /** Of its function's samples. */
  get share() {
    return percentOf(this.percent, this.owner.percent);
  }

  get hasCode() {
    return this.id in this.owner.profile.data.code;
  }

  async readCode() {
    if (!this.hasCode) return undefined;
    const { side, data } = this.owner.profile;
    /** @type {Code[]} */
    const block = await readBlock(`code-${side}-${data.code[this.id]}`);
    return block.find((code) => code.id === this.id);
  }
}

export class ProfiledFunction {
  /**
   * @param {Profile} profile
   * @param {FunctionRow} row
   */
  constructor(profile, row) {
    const [id, name, signature, module, position, runtime, samples, weight, totalWeight, percent, deoptimizations, first, hottest, rows, role, cost, events] = row;
    this.profile = profile;
    this.id = id;
    this.name = name;
    this.signature = signature;
    this.module = module;
    this.position = position;
    this.runtime = runtime;
    this.role = role;
    /** Nanoseconds per operation, as text. */
    this.cost = cost;
    this.events = events;
    this.samples = samples;
    this.percent = percent ?? percentOf(weight, profile.data.weight);
    this.totalPercent = percentOf(totalWeight, profile.data.weight);
    this.repeatedDeoptimizations = deoptimizations;
    this.compilations = rows.map((one, index) => new Compilation(this, first + index, index + 1, one));
    this.hottest = this.compilations[hottest];
  }

  /** What `-f` takes for this function and no other. See append_distinct_name in src/view/select.c. */
  get distinctName() {
    const { name, signature, module, position } = this;
    const qualifier = signature ?? (module == null ? '' : ` ${module.replace(/.*\//s, '')}`);
    return name + qualifier + (position == null ? '' : `${module == null ? ' ' : ''}:${position}`);
  }

  /** Such as "bench.js:12", or for the runtime's own code its role, such as "stub". */
  get place() {
    if (!this.module) return ['user', 'native', 'unknown'].includes(this.role) ? null : this.role;
    return placeOfFunction(this.module, this.position);
  }
}

export class Profile {
  /**
   * @param {ProfileData} data
   * @param {number} side
   * @param {PageData['filters']} filters
   */
  constructor(data, side, filters) {
    this.data = data;
    /** The page's filter options, each after a space, for a command that is to show the same samples. */
    this.narrowingOptions = Object.entries(filters).map(([name, value]) => (value ? ` --${name} ${quoted(value)}` : '')).join('');
    this.side = side;
    this.functions = data.functions.map((row) => new ProfiledFunction(this, row));
    this.functionsById = new Map(this.functions.map((row) => [row.id, row]));
    this.listed = this.functions.slice(0, data.listed);
    /** @type {Map<number, Compilation>} */
    this.compilations = new Map();
    for (const { compilations } of this.functions) for (const one of compilations) this.compilations.set(one.id, one);
    const command = data.settings.find(([key]) => key === 'command')?.[1] ?? data.name;
    this.title = command.replace(/(^| )\/\S*\/(?=\S)/g, '$1');
  }
}

export class Page {
  /** @param {PageData} data */
  constructor(data) {
    this.data = data;
    defineTiers(data.tier_kinds);
    this.profiles = data.profiles.map((profile, side) => new Profile(profile, side, data.filters));
  }
}
