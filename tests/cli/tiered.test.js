// The example JIT: its results against JavaScript's, and its rebuilt counts against a counter on every edge.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json, scratch } from '../support/jitscope.js';
import { needsTiered, runTiny, sortProgram } from '../support/tiered.js';

/** The first tier's counts by function: {probes, edges: [[name, count]], flags}. */
function countsOf(text, probes) {
  const { stdout } = runTiny(text, ['--probes', probes, '--threshold', '0', '--counts']);
  return Object.fromEntries([...stdout.matchAll(/^(\w+): (\d+) probes.*\n((?: *\w+ ->.*\n)*)/gm)].map(([, name, number, rows]) => [name, {
    probes: Number(number),
    edges: [...rows.matchAll(/(\w+) -> *(\w+) +(\d+)/g)].map(([, from, to, count]) => [`${from}>${to}`, Number(count)]),
    flags: rows.match(/repaired|unseen-throw/g) ?? [],
  }]));
}

/** A random program as [ours, JavaScript]. Functions f0 and f1 call nothing. */
function randomProgram(seed, mayThrow) {
  let state = seed + 1;
  const below = (bound) => (state = (state * 48271) % 2147483647) % bound;
  const pick = (items) => items[below(items.length)];
  const both = (ours, theirs, ...parts) => [ours, theirs].map((shape, side) => shape.replace(/\$(\d)/g, (_, i) => parts[i][side]));
  const same = (text) => [text, text];
  let callable = 0;
  let loops = 0;

  function element(depth) {
    const mask = mayThrow && !below(4) ? 15 : 7;
    return both(`$0 & ${mask}`, `check($0 & ${mask}n)`, expression(depth));
  }

  function expression(depth) {
    const kind = below(depth ? 6 : 2);
    if (kind === 0) return both('$0', '$0n', same(String(below(4) ? below(20) : 2 ** 40 + below(99))));
    if (kind === 1) return same(pick(['a', 'b']));
    if (kind === 2) return both('data[$0]', 'load($0)', element(depth - 1));
    if (kind === 3 && callable) return both('$0($1, $2)', '$0($1, $2)', same(`f${below(callable)}`), expression(depth - 1), expression(0));
    if (kind === 4) return both('($0 >> 2)', '($0 >> 2n)', expression(depth - 1));
    return both('($0 $1 $2)', 'wrap($0 $1 $2)', expression(depth - 1), same(pick([...'+-*&^'])), expression(depth - 1));
  }

  function statement(depth) {
    const kind = below(depth ? 9 : 3);
    const block = () => both('{ $0 $1 }', '{ $0 $1 }', statement(depth - 1), statement(0));
    const condition = () => both('($0 & 7) $1 $2', '(($0 & 7n) $1 $2n)', expression(1), same(pick(['<', '<=', '>', '>=', '==', '!='])), same(String(below(8))));
    const counter = same(`i${loops++}`);
    if (kind < 2) return both('$0 = $1;', '$0 = $1;', same(pick(['a', 'b'])), expression(2));
    if (kind === 2) return both('data[$0] = $1;', 'data[$0] = $1;', element(0), expression(1));
    if (kind === 3) return both('if $0 $1', 'if $0 $1', condition(), block());
    if (kind === 4) return both('if $0 $1 else $2', 'if $0 $1 else $2', condition(), block(), block());
    if (kind === 5) return both('$0 = a & 3; while $0 > 0 { $0 = $0 - 1; $1 }', 'for (let $0 = a & 3n; $0--;) { $1 }', counter, statement(depth - 1));
    if (kind === 6 && mayThrow) return both('try $0 catch $1 { a = a + $1; }', 'try $0 catch ($1) { a = wrap(a + $1); }', block(), counter);
    return both('if $0 { $1 $2; }', 'if $0 { $1 $2; }', condition(), same(mayThrow && kind === 7 ? 'throw' : 'return'), expression(1));
  }

  const functions = [0, 1, 2, 3, 4].map((number) => {
    callable = number < 2 ? 0 : number;
    const body = 'f$0(a, b) { $1 $2 return $3; }\n';
    return both(`fn ${body}`, `function ${body}`, same(String(number)), statement(below(4)), statement(below(3)), expression(2));
  });
  const calls = (call) => functions.map((_, number) => call(`f${number}(n, n * n)`)).join('\n');
  return [
    `array data[8];\n${functions.map(([ours]) => ours).join('')}
      fn main() { n = 0; while n < 40 { ${calls((call) => `try { print ${call}; } catch e { print e ^ 1; }`)} n = n + 1; } }`,
    `const data = Array(8).fill(0n), out = [], wrap = (x) => BigInt.asIntN(64, x), load = (i) => data[i];
      function check(i) { if (i > 7n) throw -1n; return i; }
      ${functions.map(([, theirs]) => theirs).join('')}
      for (let n = 0n; n < 40n; n++) { ${calls((call) => `try { out.push(${call}); } catch (e) { out.push(e ^ 1n); }`)} }
      return out.join('\\n') + '\\n';`,
  ];
}

const SEEDS = [...Array(40).keys()];

test('both tiers compute what JavaScript does', needsTiered, () => {
  for (const seed of SEEDS) {
    const [text, oracle] = randomProgram(seed, seed % 2);
    const expected = new Function(oracle)();
    for (const args of [['--threshold', '0', '--probes', 'every'], ['--threshold', '9'], ['--threshold', '1', '--probes', 'none']])
      assert.equal(runTiny(text, args).stdout, expected, text);
  }
});

test('when nothing throws, both modes rebuild what a counter on every edge finds', needsTiered, () => {
  const sort = fs.readFileSync(sortProgram, 'utf8').replace('20000', '20');
  for (const text of [sort, ...SEEDS.map((seed) => randomProgram(seed, false)[0])]) {
    const [every, full, minimal] = ['every', 'full', 'minimal'].map((probes) => countsOf(text, probes));
    assert.equal(Object.keys(every).length, text === sort ? 7 : 6);
    for (const [name, { probes, edges }] of Object.entries(every)) {
      assert.equal(edges.length, probes);
      for (const rebuilt of [full[name], minimal[name]]) assert.deepEqual([rebuilt.edges, rebuilt.flags], [edges, []], text);
      assert.ok(minimal[name].probes <= full[name].probes && full[name].probes < probes);
    }
  }
});

test("full mode counts a function's own throws, caught there or not", needsTiered, () => {
  const seen = { '>throw': 0, 'handler>': 0 };
  for (const seed of SEEDS) {
    const [text] = randomProgram(seed, true);
    const [every, full] = ['every', 'full'].map((probes) => countsOf(text, probes));
    for (const name of ['f0', 'f1']) {
      assert.deepEqual([full[name].edges, full[name].flags], [every[name].edges, []], text);
      for (const part of Object.keys(seen)) seen[part] += every[name].edges.some(([edge, count]) => count && edge.includes(part));
    }
  }
  assert.ok(seen['>throw'] > 5 && seen['handler>'] > 1, JSON.stringify(seen));
});

test("a callee's throw is flagged in its caller", needsTiered, () => {
  const counts = countsOf('fn f() { throw 1; } fn main() { try { f(); } catch e { print e; } }', 'full');
  assert.deepEqual(counts.f.flags, []);
  assert.ok(counts.main.flags.includes('unseen-throw'));
});

test('a function that only checks has no probes in minimal mode', needsTiered, () => {
  const counts = countsOf(fs.readFileSync(sortProgram, 'utf8').replace('20000', '1'), 'minimal');
  assert.deepEqual(['random', 'swap', 'ordered'].map((name) => counts[name].probes), [0, 0, 0]);
});

test('each call that stays is counted, whichever pass dropped it', needsTiered, () => {
  const sum = (terms) => Array(terms).fill('x').join(' + ');
  // Call 101 of a function optimises it, so the last 899 of its 1000 calls run the second tier.
  const { stderr } = runTiny(`
    fn big(x) { return ${sum(50)}; }
    fn medium(x) { return ${sum(35)}; }
    fn guarded(x) { try { x = 1; } catch e { x = 2; } }
    fn rare(x) { return x; }
    fn wrapper(x) { return big(x); }
    fn root(x) {
      big(x); wrapper(x); guarded(x); medium(x); medium(x); medium(x);
      if x > 989 { rare(x); }
    }
    fn other(x) { if x & 1 == 0 { big(x); } }
    fn main() { i = 0; while i < 1000 { root(i); other(i); i = i + 1; } }`, ['--threshold', '100', '--counters', '*']);
  const leaves = (section) => Object.fromEntries([...section.matchAll(/failed\/(\S+)\/Optimized +\| +(\d+)/g)].map(([, name, count]) => [name, Number(count)]));
  const [statics, dynamics] = stderr.split('== Dynamic').map(leaves);
  assert.deepEqual(Object.fromEntries(Object.keys({ ...statics, ...dynamics }).map((name) => [name, [statics[name], dynamics[name] ?? 0]])), {
    // One of these two came in with the wrapper.
    'Callee_Too_Many_Bytecodes/(root)': [2, 2 * 899],
    'Callee_Too_Many_Bytecodes/(wrapper)': [1, 0],
    'Callee_Too_Many_Bytecodes/(other)': [1, 449],
    'EH_Aware_Callee/(root)': [1, 899],
    'Cold_Call/(root)': [1, 10],
    'Exceeded_Caller_Budget/(root)': [1, 899],
  });
});

test('the second tier puts the side that ran more first', needsTiered, () => {
  for (const [comparison, expected] of [['<', ['0x222', '0x111']], ['>', ['0x111', '0x222']]]) {
    const JITDUMPDIR = scratch();
    runTiny(`fn f(x) { if x & 15 ${comparison} 2 { return ${0x111}; } return ${0x222}; }
      fn main() { i = 0; while i < 2000 { f(i); i = i + 1; } }`, [], { env: { JITDUMPDIR } });
    const dump = path.join(JITDUMPDIR, fs.readdirSync(JITDUMPDIR)[0]);
    const { compilations } = json(['annotate', dump, '-f', 'f', '--compilation', 'all']);
    const orders = compilations.map(({ instructions }) => instructions.flatMap(({ text }) => text.match(/0x(?:111|222)$/) ?? []));
    assert.deepEqual(orders, [['0x222', '0x111'], expected]);
  }
});

test('endless recursion throws, and mistakes are named', needsTiered, () => {
  assert.equal(runTiny('fn f() { f(); } fn main() { try { f(); } catch e { print e; } }').stdout, '-2\n');
  assert.equal(runTiny('array a[2]; fn main() { a[0 - 1] = 1; }', [], { status: 1 }).stderr, 'tiered: nothing caught -1\n');
  for (const [text, error] of [['', /no fn main/], ['fn main() {\n x = x; }', /tiny:2: expected a number or a known name at 'x'/],
    ['fn main() { print 1 }', /tiny:1: expected ';'/], ['fn main() {', /at 'the end'/], [`fn main() { print ${'('.repeat(9999)}`, /nested too deeply/]])
    assert.match(runTiny(text, [], { status: 2 }).stderr, error);
});
