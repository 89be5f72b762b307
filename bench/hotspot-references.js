#!/usr/bin/env node
// Compares the names that jitscope gives in javac's hottest code with those that the same JVM
// prints under -XX:+PrintAssembly.
//   JITSCOPE_BUILD=build/test bench/hotspot-references.js JAVA [ROUNDS [COMPILATIONS]]
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { json, ok, scratch, workload } from '../tests/support/jitscope.js';
import { javaClasses } from '../tests/support/runtimes.js';

// Without a disassembler, HotSpot prints a comment at the start of the word that it is about.
const WORD = 4;
const PRIMITIVES = { B: 'byte', C: 'char', D: 'double', F: 'float', I: 'int', J: 'long', S: 'short', Z: 'boolean' };

/** The comments of each printed compilation, by compile id, as a map from offset to text. */
function readAssembly(text) {
  const printed = new Map();
  for (const part of text.split(/^Compiled method \(.*?\) +/m).slice(1)) {
    const bounds = /^ main code +\[(0x\w+),(0x\w+)\]/m.exec(part);
    // The JVM may exit while it prints.
    if (!bounds || !part.includes('[/MachCode]')) continue;
    const [start, end] = bounds.slice(1).map(BigInt);
    // The stubs after the main code are rewritten as the program runs.
    const comments = [...part.matchAll(/^ {2}(0x\w+): (;.*(?:\n +;.*)*)/gm)].filter(([, address]) => BigInt(address) < end);
    const id = Number(/^\d+ +(\d+)/.exec(part)[1]);
    printed.set(id, new Map(comments.map(([, address, comment]) => [Number(BigInt(address) - start), comment])));
  }
  return printed;
}

/** Spells a class as jitscope does, without what differs between runs. */
const spell = (name) =>
  name
    .replace(/[+/]0x[0-9a-f]+/, '')
    .replace(/\$\$Lambda\$\d+/, '$$$$Lambda')
    .replaceAll('/', '.');

/** From 'java/lang/Object'[3], {type array int} or [I. */
function printedClass(text) {
  const [, quoted, word, letter, rest] = /^(?:'([^']+)'|\{type array (\w+)\}|\[([A-Z]))(.*)/.exec(text) ?? [];
  const brackets = '[]'.repeat(/^(\[\d*\])*/.exec(rest)[0].split(']').length - 1);
  return quoted ? spell(quoted) + brackets : `${word?.replace(/^bool$/, 'boolean') ?? PRIMITIVES[letter]}[]${brackets}`;
}

const isNamed = (kind, name) => (reference) => reference.kind === kind && reference.name === name;
const isText = (text) => (reference) =>
  reference.kind === 'string' && (/[^ -~]|[\\"']/.test(text) || text.startsWith(reference.name.replace(/(\.\.\.|…).*/, '')));

/** 'named', 'missed' or 'wrong', by the references of the instructions that a comment may be about. */
function judge(rows, isRight, isVague = () => false) {
  const references = rows.flatMap((row) => row.references ?? []);
  if (references.some(isRight)) return 'named';
  const isOther = (reference) => reference.kind !== 'field' && !reference.name.startsWith('thread.') && !isVague(reference);
  return references.some(isOther) ? 'wrong' : 'missed';
}

function judgeObject(rows, printed) {
  // The JVM does not say which field holds an object, so there is nothing to check such a name against.
  const isStatic = (reference) => reference.kind === 'static';
  const mirror = /^a 'java\/lang\/Class'\{\w+\} = ('.*|\{type.*)/.exec(printed);
  if (mirror) {
    const descriptor = /^'(\[+)(?:L(.*);|(.))'/.exec(mirror[1]);
    const name = descriptor
      ? (PRIMITIVES[descriptor[3]] ?? spell(descriptor[2])) + '[]'.repeat(descriptor[1].length)
      : printedClass(mirror[1]);
    return ['classes', judge(rows, isNamed('class', name))];
  }
  const text = /^"(.*)"\{0x/s.exec(printed)?.[1];
  if (text !== undefined) {
    return ['strings', judge(rows, (found) => isText(text)(found) || isStatic(found), isNamed('object', 'java.lang.String'))];
  }
  const name = printedClass(printed.replace(/^a /, ''));
  const isRight = (found) => isNamed('object', name)(found) || isStatic(found) || (name === 'byte[]' && found.kind === 'string');
  return ['objects', judge(rows, isRight)];
}

function judgeMetadata(rows, printed) {
  const method = /^(method data for )?\{method\} \{\w+\} '(.*)' '.*' in '(.*)'/.exec(printed);
  if (!method) return ['classes', judge(rows, isNamed('class', printedClass(printed)))];
  const name = `${spell(method[3])}.${method[2].replace('&lt;', '<').replace('&gt;', '>')}`;
  return ['methods and their profiles', judge(rows, isNamed(method[1] ? 'runtime' : 'method', name))];
}

// The bytecode is printed at the call's last byte.
function judgeCall(rows, comments, end) {
  const after = comments.get(end - 1 - ((end - 1) % WORD)) ?? '';
  const callee = /ImmutableOopMap.*\n +;\*invoke(?!dynamic)\w+ (\S+)/.exec(after)?.[1];
  // Through a method handle, the JIT calls another method than the bytecode names.
  if (!callee || /^(linkTo|invokeBasic$|invokeExact$|invoke$)/.test(callee)) return [];
  return ['Java calls', judge(rows, (found) => found.kind === 'method' && found.name.endsWith(`.${callee}`))];
}

// The JVM has two names for many routines, such as "foo" and "foo Runtime1 stub".
const routine = (name) =>
  name
    .replace(/\(.*/, '')
    .replace(/^(Stub::|StubRoutines::|C[12] Runtime |Shared Runtime )| Runtime1 stub$/g, '')
    .replace(/_blob$/, '')
    .trim();

function judgeRoutine(rows, printed) {
  const names = rows.flatMap((row) => [row.target, ...(row.references ?? []).map(({ name }) => name)]).filter(Boolean);
  if (names.some((name) => routine(name) === routine(printed))) return 'named';
  // For a blob of many routines, the JVM may print only the blob's name.
  if (printed.startsWith('StubRoutines (')) return names.length ? 'named' : 'missed';
  return rows.some((row) => row.target) ? 'wrong' : 'missed';
}

/** Yields what kind of thing each note in a comment names, and our verdict on it. */
function* judgeComment(comment, rows, comments, endOf) {
  const verdict = (isRight) => (rows.some(isRight) ? 'named' : 'missed');
  if (comment.includes('implicit exception')) {
    yield ['implicit checks', verdict((row) => /null_check|div0_check/.test(row.guard_reason))];
  }
  for (const [, type, printed] of comment.matchAll(/; {3}\{(\w+(?: virtual_call)?)[ (]?(.*?)\)?\}$/gm)) {
    if (/^(NULL|nullptr)$/.test(printed)) continue;
    const call = rows.find((row) => /^(call|bl)\b/.test(row.text));
    if (type === 'oop') yield judgeObject(rows, printed);
    else if (type === 'metadata') yield judgeMetadata(rows, printed);
    else if (/(static|virtual)_call$/.test(type) && call) yield judgeCall([call], comments, endOf(call));
    else if (type === 'runtime_call' && printed) yield ['calls to the runtime', judgeRoutine(rows, printed)];
    else if (type.startsWith('poll')) yield ['safepoint polls', verdict((row) => row.role === 'safepoint')];
  }
}

function compareOne({ instructions }, comments, tally) {
  const endOf = (row) => instructions[instructions.indexOf(row) + 1]?.offset ?? 0;
  for (const [offset, comment] of comments) {
    const rows = instructions.filter((row) => row.offset >= offset && row.offset < offset + WORD);
    for (const [kind, verdict] of judgeComment(comment, rows, comments, endOf)) {
      if (!kind) continue;
      tally.kinds[kind] ??= { named: 0, missed: 0, wrong: 0 };
      tally.kinds[kind][verdict]++;
      tally[verdict]++;
      if (verdict !== 'named') tally.faults.push({ verdict, comment, rows: rows.map(({ text, target, references }) => ({ text, target, references })) });
    }
  }
}

/** Compares the hottest inspected compilations of a profile with the text that its JVM printed. */
export function compareWithAssembly(profile, assembly, count) {
  const printed = readAssembly(assembly);
  const sampled = json(['report', profile])
    .functions.flatMap(({ compilations }) => compilations)
    .filter((compilation) => /^C[12]/.test(compilation.tier) && compilation.samples && printed.has(compilation.code_index))
    .sort((a, b) => b.samples - a.samples);
  // Only an inspection gives a compilation its level.
  const hottest = sampled.filter(({ level }) => level).slice(0, count);
  const passedOver = sampled.slice(0, sampled.indexOf(hottest.at(-1)) + 1).length - hottest.length;
  const samplesOf = (compilations) => compilations.reduce((total, { samples }) => total + samples, 0);
  const inspectedShare = samplesOf(sampled.filter(({ level }) => level)) / samplesOf(sampled);
  const tally = { compilations: hottest.length, passedOver, inspectedShare, named: 0, missed: 0, wrong: 0, kinds: {}, faults: [] };
  for (const { symbol, index, code_index: id } of hottest) {
    const annotated = json(['annotate', profile, '-f', symbol.replace(/\[C[12][^[]*$/, ''), '--compilation', String(index)]);
    if (annotated.compilation.code_index === id) compareOne(annotated, printed.get(id), tally);
    else tally.compilations--;
  }
  return tally;
}

/** Records javac at work on the tests' Java programs. */
function recordJavac(java, rounds) {
  const directory = scratch();
  const [profile, log] = ['javac.profile', 'assembly.txt'].map((name) => path.join(directory, name));
  const sources = ['inlining-java', 'references-java'].flatMap((folder) =>
    fs.readdirSync(workload(folder)).filter((file) => file.endsWith('.java')).map((file) => workload(folder, file)),
  );
  const output = fs.openSync(log, 'w');
  const javac = ['-cp', javaClasses('references-java'), 'Javac', String(rounds), '-proc:none', '-d', directory, ...sources];
  ok(['record', '-o', profile, '--', java, '-XX:+UnlockDiagnosticVMOptions', '-XX:+PrintAssembly', ...javac], {
    stdio: ['ignore', output, 'pipe'],
    timeout: 900_000,
  });
  fs.closeSync(output);
  return [profile, fs.readFileSync(log, 'latin1')];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [java = 'java', rounds = 15, count = 150] = process.argv.slice(2);
  const tally = compareWithAssembly(...recordJavac(java, rounds), Number(count));
  for (const fault of tally.faults) console.error(JSON.stringify(fault));
  console.log(`${(100 * tally.inspectedShare).toFixed(0)}% of the samples in C1's and C2's code were in inspected compilations`);
  console.log(`${tally.compilations} compilations; ${tally.passedOver} others as hot were not inspected\n\n| | named | missed | wrong |\n| --- | --- | --- | --- |`);
  for (const [kind, { named, missed, wrong }] of [...Object.entries(tally.kinds), ['all', tally]]) {
    console.log(`| ${kind} | ${named} | ${missed} | ${wrong} |`);
  }
}
