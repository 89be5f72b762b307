// Compares the names that jitscope gives to V8's code with V8's own listing of the same run.
//   node bench/v8-references.js JITSCOPE NODE [SCRIPT ARGUMENT...]     by default tsc, checking its own declarations
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** @typedef {{kind: string, name: string}} Reference */
/** @typedef {{function: ?string, file: ?string, line: ?number}} Frame */
/** @typedef {{offset: number, text: string, target: ?string, guard_reason: ?string, references: Reference[], source: ?Frame[]}} Instruction */
/** @typedef {{rows: Map<number, string>, positions: Map<number, number>, inlined: string[]}} Listing */
/** @typedef {{total: number, named: number, wrong: string[], missed: string[]}} Tally */
/** @typedef {[topic: string, ours: string | undefined, agrees: boolean]} Verdict */

/**
 * V8's listings, by the address of their first instruction. An address that was used twice has null.
 * @param {string} text
 */
function parseListings(text) {
  /** @type {Map<bigint, ?Listing>} */
  const listings = new Map();
  for (const part of text.split(/^Instructions \(size = \d+\)\n/m).slice(1)) {
    const section = (/** @type {string} */ title) => part.split(`\n${title}`)[1]?.split('\n\n')[0] ?? '';
    const body = part.split('\n\n')[0].replace(/\n +;; debug:/g, ' ;;');
    const rows = [...body.matchAll(/^(0x[0-9a-f]+) +([0-9a-f]+) +[0-9a-f]+ +(.*)$/gm)];
    if (!rows.length) continue;
    const address = BigInt(rows[0][1]) - BigInt(`0x${rows[0][2]}`);
    const positions = [...section('Source positions:').matchAll(/^ +([0-9a-f]+) +(\d+)/gm)];
    const listing = {
      rows: new Map(rows.map((row) => [parseInt(row[2], 16), row[3]])),
      positions: new Map(positions.map((row) => [parseInt(row[1], 16), Number(row[2])])),
      inlined: [...section('Inlined functions').matchAll(/<SharedFunctionInfo ?(.*)>/g)].map((row) => row[1] || '(anonymous)'),
    };
    listings.set(address, listings.has(address) ? null : listing);
  }
  return listings;
}

/**
 * @param {string} printed As in `JSFunction add (sfi = 0x...)`.
 * @param {Reference} [ours]
 * @returns {Verdict}
 */
function judgeObject(printed, ours) {
  const { kind, name } = ours ?? { kind: '', name: '' };
  const bare = (/** @type {string} */ text) => text.toLowerCase().replace(/^js|_/g, '');
  const className = name.split(': ').at(-1) ?? '';
  let match;
  if ((match = /^Map(?:\[\d+\])?\((\w+)\)/.exec(printed))) {
    const elements = /\w+_ELEMENTS/.exec(name)?.[0] ?? match[1];
    return ['shapes', ours?.name, (kind === 'class' && elements === match[1]) || name.endsWith('_map')];
  }
  if ((match = /^String\[\d+\]: (?:#(.*)|.*)>$/.exec(printed))) {
    // Both cut long texts short, and each escapes in its own way.
    const start = (/** @type {string} */ text) => /^[\w .,:;()<>=/-]{0,20}/.exec(text)?.[0];
    return ['strings', ours?.name, kind === 'string' ? start(name) === start(match[1] ?? '') : className === 'String'];
  }
  if ((match = /^(?:JSFunction|SharedFunctionInfo) ?(.*?)(?: ?\(sfi = .*)?>$/.exec(printed)))
    return ['functions', ours?.name, ['method', 'class'].includes(kind) && (!match[1] || match[1] === name)];
  if ((match = /^PropertyCell name=\S+ <String\[\d+\]: #(.*?)>/.exec(printed))) return ['other objects', ours?.name, name === match[1]];
  const type = /^[\w$]*/.exec(printed)?.[0] ?? '';
  /** @type {Record<string, RegExp>} */
  const synonyms = {
    JSGlobalProxy: /^globalThis$/,
    HeapNumber: /^Number/,
    BigInt: /^BigInt/,
    Symbol: /^[[#]/,
    PropertyCell: /^\[|^\?$/,
    FixedArray: /^fixed_(cow_)?array$/,
    JSRegExp: /^RegExp$/,
  };
  if (/Cell$/.test(type) && kind === 'static') return ['other objects', name, true];
  const agrees = synonyms[type]?.test(className) ?? (bare(type) === bare(className) || (/Context$/.test(type) && name === 'context'));
  return ['other objects', ours?.name, agrees];
}

/**
 * What V8 names in one row, and whether we agree.
 * @param {string} row
 * @param {Instruction} ours
 * @returns {Generator<Verdict>}
 */
function* judgeRow(row, ours) {
  const reference = ours.references.at(0);
  const target = ours.target?.replace(/^Builtin(s_|:)/, '');
  let match;
  if ((match = /;; object: \S+ <(.*)/.exec(row))) yield judgeObject(match[1], reference);
  else if ((match = /\(root \((\w+)\)\)/.exec(row))) yield ['roots', reference?.name, reference?.name === match[1]];
  else if (/builtin_tier0_entry_table_/.test(row)) yield ['builtins', target, true];
  else if ((match = /\(external (?:value|reference) \((.*)\)\)/.exec(row)))
    yield ['isolate fields', reference?.name, reference?.name === match[1]];
  else if ((match = /\((\w+)\) +;; near builtin entry|\(builtin \((\w+)\)\)/.exec(row))) {
    const [printed, name] = [match[1] ?? match[2], target ?? reference?.name.replace('Builtin:', '')];
    // We name the function that CEntry goes on to call.
    yield ['builtins', name, name === printed || (printed.startsWith('CEntry') && /^(Runtime::|Builtin_)/.test(name ?? ''))];
  }
  if ((match = /deopt reason '(.*?)' +;;/.exec(row)) && match[1] !== '(unknown)')
    yield ['deopt reasons', ours.guard_reason ?? undefined, ours.guard_reason === match[1]];
}

/** @type {Map<string, number[]>} */
const lineStarts = new Map();

/**
 * V8 prints the innermost position as an offset in a script, and lists the inlined functions.
 * @param {Listing} listing
 * @param {Instruction} ours
 * @returns {Generator<Verdict>}
 */
function* judgePosition(listing, ours) {
  const position = listing.positions.get(ours.offset);
  const [innermost, ...callers] = ours.source ?? [];
  if (position === undefined || innermost?.file?.startsWith('node:')) return;
  if (!innermost?.function || !innermost.file || !innermost.line) return yield ['source positions', undefined, false];
  if (!lineStarts.has(innermost.file))
    lineStarts.set(innermost.file, [...fs.readFileSync(innermost.file, 'utf8').matchAll(/^(?<!\r)/gm)].map(({ index }) => index));
  const [start, end = Infinity] = lineStarts.get(innermost.file)?.slice(innermost.line - 1, innermost.line + 1) ?? [];
  const known = [...listing.inlined, callers.at(-1)?.function];
  const areInlined = [innermost, ...callers].slice(0, -1).every((frame) => known.includes(frame.function));
  yield ['source positions', `${innermost.function}:${innermost.line}`, start <= position && position < end && areInlined];
}

/**
 * Records the command, and tallies each topic over the sampled TurboFan code of the hottest functions.
 * @param {string} jitscope
 * @param {string[]} command
 * @param {number} functionCount
 */
export function compareWithV8(jitscope, [node, ...args], functionCount) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'v8-references-'));
  const [profile, printed] = ['profile', 'listing'].map((name) => path.join(scratch, name));
  const output = (/** @type {string} */ program, /** @type {string[]} */ words) =>
    execFileSync(program, words, { encoding: 'utf8', maxBuffer: Infinity, stdio: ['ignore', 'pipe', 'ignore'] });
  const json = (/** @type {string[]} */ ...words) => JSON.parse(output(jitscope, [...words, profile, '--format', 'json']));
  try {
    const flags = ['--print-opt-code', '--code-comments', `--redirect-code-traces-to=${printed}`, '--redirect-code-traces'];
    output(jitscope, ['record', '-o', profile, '--', node, ...flags, ...args]);
    const listings = parseListings(fs.readFileSync(printed, 'latin1'));
    /** @type {{name: string, compilations: {tier: ?string, samples: number}[]}[]} */
    const functions = json('report').functions;
    const optimised = functions.filter(({ compilations }) => compilations.some(({ tier, samples }) => samples && /^TurboFan/.test(tier ?? '')));
    /** @type {Record<string, Tally>} */
    const topics = {};
    const [counts, samples] = [{ sampled: 0, inspected: 0 }, { sampled: 0, inspected: 0 }];
    for (const name of new Set(optimised.slice(0, functionCount).map((row) => row.name))) {
      for (const { compilation, instructions } of json('annotate', '-f', name, '--compilation', 'all').compilations) {
        const listing = compilation.samples && compilation.address ? listings.get(BigInt(compilation.address)) : null;
        if (!listing || !/^TurboFan/.test(compilation.tier)) continue;
        counts.sampled++;
        samples.sampled += compilation.samples;
        // The recorder inspects only as much code as its budget allows.
        if (!compilation.inspected) continue;
        counts.inspected++;
        samples.inspected += compilation.samples;
        for (const instruction of instructions) {
          const row = listing.rows.get(instruction.offset) ?? '';
          for (const [topic, ours, agrees] of [...judgeRow(row, instruction), ...judgePosition(listing, instruction)]) {
            const tally = (topics[topic] ??= { total: 0, named: 0, wrong: [], missed: [] });
            tally.total++;
            if (ours === undefined) tally.missed.push(`${name}: ${row}`);
            else if (agrees) tally.named++;
            else tally.wrong.push(`${name}: ${ours} for ${row}`);
          }
        }
      }
    }
    return { topics, compilations: counts, samples };
  } finally {
    fs.rmSync(scratch, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [jitscope, node, ...program] = process.argv.slice(2);
  const inSource = (/** @type {string} */ name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
  const tsc = [inSource('node_modules/typescript/lib/tsc.js'), '--noEmit', '--lib', 'es2022', '--typeRoots', '/nonexistent', '--target', 'es2022', inSource('node_modules/typescript/lib/typescript.d.ts')];
  const { topics, compilations, samples } = compareWithV8(jitscope, [node, ...(program.length ? program : tsc)], 40);
  console.log(`${compilations.inspected} of ${compilations.sampled} sampled compilations were inspected, with ${samples.inspected} of ${samples.sampled} samples.\n`);
  console.log('| what V8 names | count | named alike | wrong |\n| --- | --- | --- | --- |');
  for (const [topic, tally] of Object.entries(topics)) {
    console.log(`| ${topic} | ${tally.total} | ${((100 * tally.named) / tally.total).toFixed(1)}% | ${tally.wrong.length} |`);
    for (const example of tally.wrong.slice(0, 10)) console.error(`wrong: ${example}`);
    for (const example of tally.missed.slice(0, 5)) console.error(`missed: ${example}`);
  }
}
