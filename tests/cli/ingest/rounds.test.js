// A spool that is read in rounds while it grows must give the profile that one reading gives.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';

import { buildDir, json, scratch } from '../../support/jitscope.js';
import { Jitdump, PID, PerfData, perfMap, saveFiles } from '../../support/recordings.js';
import { needsProgram } from '../../support/runtimes.js';

const MS = 1_000_000;
const HEAP = 0x10000000;
const PAGE = 4096;
const SIZE = 64;
const SPOOL_MEMORY = 0x4a03;
const SPOOL_JIT_FILE = 0x4a04;

const slot = (number) => HEAP + number * PAGE;

/** `mov eax, mark; call callee`, then pushes and pops that differ with the mark, and `ret`. */
function routine(address, callee, mark) {
  const code = Buffer.alloc(SIZE, 0x50 + (mark % 16));
  code[0] = 0xb8;
  code.writeUInt32LE(mark, 1);
  code[5] = 0xe8;
  code.writeInt32LE(callee - (address + 10), 6);
  code[SIZE - 1] = 0xc3;
  return code;
}

class Spool {
  perf = new PerfData({ stacks: true });
  dump = new Jitdump();
  map = [];

  constructor() {
    this.perf.exec({ time: MS }).mmap({ time: 2 * MS, address: HEAP, size: 64 * PAGE });
    for (const name of ['jit.dump', 'perf.map'])
      this.perf.record(SPOOL_JIT_FILE, 0, this.perf.u64(3 * MS), this.perf.u32(PID, 0), Buffer.from(name.padEnd(16, '\0')));
  }

  load(time, number, name, callee, mark = number) {
    const code = routine(slot(number), slot(callee), mark);
    this.dump.load({ time, address: slot(number), name, code });
    return code;
  }

  read(time, number, code) {
    this.perf.record(SPOOL_MEMORY, 0, this.perf.u64(time, slot(number)), this.perf.u32(PID, PAGE), Buffer.concat([code], PAGE));
  }

  sample(time, [leaf, ...callers], pid = PID) {
    this.perf.sample({ pid, time, ip: slot(leaf) + 12, callers: callers.map((number) => slot(number) + 10) });
  }

  replay(rounds = 40) {
    const spool = saveFiles({ 'jitscope.spool': this.perf.pipeBytes(), 'jit.dump': this.dump, 'perf.map': perfMap(...this.map) });
    const directory = scratch();
    const { status, stderr } = spawnSync(path.join(buildDir, 'tests/replay_spool'), [spool, directory, String(rounds)], { encoding: 'utf8' });
    return { status, stderr, inRounds: path.join(directory, 'in-rounds.profile'), atOnce: path.join(directory, 'at-once.profile') };
  }
}

/** Returns the profile that was read in rounds. */
function assertSameEitherWay(spool) {
  const { status, stderr, inRounds, atOnce } = spool.replay();
  assert.equal(status, 0, stderr);
  const lines = (profile) => fs.readFileSync(`${profile}.txt`, 'utf8').split('\n').sort();
  assert.deepEqual(lines(inRounds), lines(atOnce));
  return inRounds;
}

/** Calls `step` with each time, 10 ms apart, for eight seconds. */
function during(step) {
  for (let tick = 1; tick <= 800; tick++) step(tick * 10 * MS, tick);
}

const samplesByName = (profile) => Object.fromEntries(json(['report', profile]).functions.map(({ name, samples }) => [name, samples]));
const callee = (profile, name) => json(['annotate', profile, '-f', name]).instructions.find(({ text }) => text.startsWith('call')).target;

test('code that has settled is encoded before the end', needsProgram('sqlite3'), () => {
  const spool = new Spool();
  spool.load(5 * MS, 1, 'JS:*leaf /a.js:1:1', 1);
  spool.load(5 * MS, 2, 'JS:*caller /a.js:2:1', 1);
  spool.load(6 * MS, 3, 'JS:^caller /a.js:2:1', 1);
  during((time) => spool.sample(time, [1, 2]));
  const profile = assertSameEitherWay(spool);
  const query = 'SELECT count(*) FROM code JOIN detail_blocks ON detail_blocks.id = detail_block WHERE owners IS NOT NULL';
  assert.equal(spawnSync('sqlite3', [profile, query], { encoding: 'utf8' }).stdout, '3\n');
  assert.equal(callee(profile, 'caller'), 'leaf');
});

test('samples and calls wait for the record or the perf map that names their code', () => {
  const spool = new Spool();
  spool.load(5 * MS, 1, 'calls_mapped', 3);
  spool.load(5 * MS, 2, 'calls_late', 4);
  spool.map.push([slot(3), SIZE, 'mapped']);
  spool.load(7000 * MS, 4, 'late', 1);
  during((time, tick) => spool.sample(time, [[1], [2], [3, 1], [4, 2]][tick % 4]));
  const profile = assertSameEitherWay(spool);
  assert.deepEqual(samplesByName(profile), { calls_mapped: 200, calls_late: 200, mapped: 200, late: 200 });
  assert.deepEqual([callee(profile, 'calls_mapped'), callee(profile, 'calls_late')], ['mapped', 'late']);
});

test('code that is announced long after it replaced other code gets its samples', () => {
  const spool = new Spool();
  const old = spool.load(5 * MS, 1, 'old', 1, 1);
  const replacement = spool.load(6000 * MS, 1, 'replacement', 1, 2);
  during((time, tick) => {
    if (tick % 100 === 1) spool.read(time, 1, tick < 300 ? old : replacement);
    if (tick <= 201 || tick > 301) spool.sample(time, [1]);
  });
  assert.deepEqual(samplesByName(assertSameEitherWay(spool)), { old: 201, replacement: 499 });
});

test('a function is told from a namesake that comes later, also where it is called', () => {
  const spool = new Spool();
  const define = (time, number, lastLine) => {
    spool.dump.lines({ time, address: slot(number), entries: [[0, 1, ''], [12, lastLine, '']] });
    spool.load(time, number, 'JS:^twin :1:1', number);
  };
  define(5 * MS, 1, 3);
  spool.load(5 * MS, 3, 'JS:^caller /a.js:1:1', 1);
  define(7000 * MS, 2, 9);
  during((time, tick) => spool.sample(time, tick > 700 ? [2] : [1, 3]));
  const twins = json(['report', assertSameEitherWay(spool)]).functions.filter(({ name }) => name === 'twin');
  assert.deepEqual(twins.map(({ samples }) => samples), [700, 100]);
});

for (const seed of [1, 2, 3]) {
  test(`reused addresses, patches, forks and execs, from seed ${seed}`, () => {
    let state = seed;
    const below = (limit) => (state = (state * 48271) % 0x7fffffff) % limit;
    const spool = new Spool();
    const pages = Array.from({ length: 12 }, (_, number) => spool.load(5 * MS, number, `f${number}`, below(12)));
    const pids = [PID];
    during((time, tick) => {
      const number = below(pages.length);
      const change = below(40);
      if (change === 0) pages[number] = spool.load(time, number, `f${below(20)}`, below(12), tick);
      if (change === 1) pages[number] = routine(slot(number), slot(below(12)), pages[number].readUInt32LE(1));
      if (change === 2 && tick % 4 === 0) pages[number] = routine(slot(number), slot(0), tick);
      if (tick % 200 === 0) spool.perf.fork({ pid: pids[pids.push(PID + tick) - 1], time });
      if (tick === 500) spool.perf.exec({ pid: PID + 200, time });
      spool.sample(time + 1, [number, below(12), below(12)], pids[below(pids.length)]);
      spool.read(time + 2, number, pages[number]);
    });
    assertSameEitherWay(spool);
  });
}

test('a record that comes after the samples it bears on outdates the rounds', () => {
  const spool = new Spool();
  spool.load(5 * MS, 1, 'first', 1);
  spool.load(6000 * MS, 2, 'punctual', 1);
  spool.load(1000 * MS, 1, 'buffered', 1);
  during((time) => spool.sample(time, [1]));
  const { status, stderr } = spool.replay();
  assert.equal(status, 1);
  assert.match(stderr, /a record came after the samples that it bears on/);
});
