// Builds small perf.data files, jitdumps and perf maps with known content.
//
//   const dump = new Jitdump().load({ time: 10, address: 0x1000, name: 'f', code: [0xc3] });
//   const perf = new PerfData().announce().sample({ time: 20, ip: 0x1000 });
//   const input = saveRecording({ perf, dump });
//
// Numbers may be BigInts. Times are nanoseconds.
import fs from 'node:fs';
import path from 'node:path';
import { scratch } from './jitscope.js';

/** Above any real pid, so that no file in /tmp is taken for this process's. */
export const PID = 5_000_001;

export const SAMPLE = {
  IP: 1 << 0, TID: 1 << 1, TIME: 1 << 2, ADDR: 1 << 3, READ: 1 << 4, CALLCHAIN: 1 << 5, ID: 1 << 6, CPU: 1 << 7,
  PERIOD: 1 << 8, STREAM_ID: 1 << 9, RAW: 1 << 10, BRANCH_STACK: 1 << 11, REGS_USER: 1 << 12, STACK_USER: 1 << 13,
  IDENTIFIER: 1 << 16,
};
export const USUAL_FIELDS = SAMPLE.IP | SAMPLE.TID | SAMPLE.TIME | SAMPLE.PERIOD;
export const CONTEXT = { KERNEL: -128, USER: -512 };
export const READ_GROUP_WITH_IDS = 0b1100;

const MODE = { KERNEL: 1, USER: 2 };
const FEATURE = { ARCH: 6, EVENT_DESC: 12, DIRECTORY: 24 };

const join = (...parts) => Buffer.concat(parts.flat(Infinity).filter(Boolean));
const text = (value) => join(Buffer.from(value), Buffer.alloc(1));
const padded = (bytes) => join(bytes, Buffer.alloc(-bytes.length & 7));

class Writer {
  constructor(bigEndian) {
    this.bigEndian = bigEndian;
    /** The encoded records, which a test may edit. */
    this.records = [];
  }

  integers(size, values) {
    return join(values.map((value) => {
      const bytes = Buffer.alloc(8);
      bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)));
      return this.bigEndian ? bytes.subarray(0, size).reverse() : bytes.subarray(0, size);
    }));
  }

  u16(...values) { return this.integers(2, values); }
  u32(...values) { return this.integers(4, values); }
  u64(...values) { return this.integers(8, values); }

  append(...parts) {
    this.records.push(join(parts));
    return this;
  }
}

export class Jitdump extends Writer {
  constructor({ pid = PID, machine = 62, version = 1, tsc = false, bigEndian = false } = {}) {
    super(bigEndian);
    this.pid = pid;
    this.nextIndex = 1;
    this.header = join(this.u32(0x4a695444, version, 40, machine, 0, pid), this.u64(0, tsc ? 1 : 0));
  }

  record(id, time, ...parts) {
    const body = join(parts);
    return this.append(this.u32(id, 16 + body.length), this.u64(time), body);
  }

  /** `code` defaults to `size` nops; null leaves the bytes out. */
  load({ time = 10, address, name, code, size = code?.length ?? 64, index = this.nextIndex++, vma = address, pid = this.pid, padding = 0 }) {
    const bytes = code === undefined ? Buffer.alloc(size, 0x90) : Buffer.from(code ?? []);
    return this.record(0, time, this.u32(pid, pid), this.u64(vma, address, size, index), text(name), Buffer.alloc(padding), bytes);
  }

  move({ time, from, to, size = 64, index = 1 }) {
    return this.record(1, time, this.u32(this.pid, this.pid), this.u64(to, from, to, size, index));
  }

  /** `entries` are [offset, line, file]. It goes before its load. */
  lines({ time = 10, address, entries, bias = 0, columns = true }) {
    const encoded = entries.map(([offset, line, file]) => [
      this.u64(BigInt(address) + BigInt(offset + bias)), this.u32(line), columns && this.u32(1), text(file),
    ]);
    return this.record(2, time, padded(join(this.u64(address, entries.length), encoded)));
  }

  bytes() {
    return join(this.header, this.records);
  }
}

/** `entries` are [address, size, name]. */
export const perfMap = (...entries) =>
  entries.map(([address, size, name]) => `${address.toString(16)} ${size.toString(16)} ${name}\n`).join('');

/** An unfinished zstd frame, as perf writes one. A number stands for that many zeros. */
export function zstdStream(pieces) {
  const block = (kind, size) => Buffer.from([(size << 3) | (kind << 1), size >> 5, size >> 13]);
  const blocks = pieces.map((piece) =>
    typeof piece === 'number' ? [block(1, piece), Buffer.alloc(1)] : [block(0, piece.length), piece]);
  return join(Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x50]), blocks);
}

export class PerfData extends Writer {
  /**
   * Each event may have a name, type, config, fields (SAMPLE bits), readFormat, precision,
   * registers (a mask) and dwarf. `stacks` adds call chains to the default fields.
   */
  constructor({ events = [{}], stacks = false, monotonic = true, arch = 'x86_64', attrSize = 128, bigEndian = false } = {}) {
    super(bigEndian);
    Object.assign(this, { monotonic, arch, attrSize });
    const fields = USUAL_FIELDS | (events.length > 1 ? SAMPLE.IDENTIFIER : 0) | (stacks ? SAMPLE.CALLCHAIN : 0);
    this.events = events.map((event, index) => ({ type: 1, config: 0, fields, id: 100 + index, ...event }));
  }

  record(type, misc, ...parts) {
    const body = join(parts);
    return this.append(this.u32(type), this.u16(misc, 8 + body.length), body);
  }

  /** A record that ends in the first event's sample_id fields. */
  timed(type, misc, { pid = PID, tid = pid, time = 1 }, ...parts) {
    const { fields, id } = this.events[0];
    return this.record(type, misc, padded(join(parts)),
      fields & SAMPLE.TID && this.u32(pid, tid), fields & SAMPLE.TIME && this.u64(time),
      [SAMPLE.ID, SAMPLE.STREAM_ID, SAMPLE.CPU, SAMPLE.IDENTIFIER].map((field) => fields & field && this.u64(id)));
  }

  /** `buildId` is a Buffer. */
  mmap({ pid = PID, time, address, size = 0x1000, offset = 0, path = '//anon', buildId }) {
    const identity = Buffer.concat(buildId ? [Buffer.from([buildId.length, 0, 0, 0]), buildId] : [Buffer.alloc(1)], 24);
    return this.timed(10, MODE.USER | (buildId ? 1 << 14 : 0), { pid, time }, this.u32(pid, pid), this.u64(address, size, offset),
      identity, this.u32(5, 2), text(path));
  }

  /** For the mappings of that path that have none of their own. */
  buildId({ path, buildId }) {
    return this.record(67, MODE.USER, padded(join(this.u32(PID), Buffer.concat([buildId], 24), text(path))));
  }

  /** The mapping by which a runtime announces its jitdump. */
  announce({ pid = PID, time, path = `/nowhere/jit-${pid}.dump` } = {}) {
    return this.mmap({ pid, time, path, address: 0x7fff00000000 });
  }

  exec({ pid = PID, time, name = 'program' }) {
    return this.timed(3, 1 << 13, { pid, time }, this.u32(pid, pid), text(name));
  }

  threadName({ pid = PID, tid = pid, time, name }) {
    return this.timed(3, 0, { pid, tid, time }, this.u32(pid, tid), text(name));
  }

  fork({ parent = PID, pid = parent, tid = pid, time }) {
    return this.timed(7, 0, { pid: parent, time }, this.u32(pid, parent, tid, parent), this.u64(time));
  }

  lost({ count, time }) {
    return this.timed(2, 0, { time }, this.u64(this.events[0].id, count));
  }

  /** The kernel's has a time; perf's closing total has time 0. */
  lostSamples({ count, time }) {
    return this.timed(13, 0, { time }, this.u64(count));
  }

  tscConversion({ shift, multiplier, zero }) {
    return this.record(79, 0, this.u64(shift, multiplier, zero));
  }

  /**
   * `count` equal samples. `callers` are user return addresses, innermost first; `chain` gives the
   * raw call chain instead. `totals` are a group's counters, `registers` and `stack` the user's.
   */
  sample({ pid = PID, tid = pid, time = 1000, ip, event = 0, period = 1000, kernel = false, exact = false, count = 1,
    callers = [], chain = [CONTEXT.USER, ip, ...callers], totals = [], registers = [], stack = [] }) {
    const { fields, id } = this.events[event];
    const field = (name, ...parts) => fields & SAMPLE[name] && parts;
    this.record(9, (kernel ? MODE.KERNEL : MODE.USER) | (exact ? 1 << 14 : 0),
      field('IDENTIFIER', this.u64(id)), field('IP', this.u64(ip)), field('TID', this.u32(pid, tid)),
      field('TIME', this.u64(time)), field('ADDR', this.u64(7)), field('ID', this.u64(id)),
      field('STREAM_ID', this.u64(7)), field('CPU', this.u32(0, 0)), field('PERIOD', this.u64(period)),
      field('READ', this.u64(totals.length, ...totals.flatMap((total, index) => [total, this.events[index].id]))),
      field('CALLCHAIN', this.u64(chain.length, ...chain)),
      field('RAW', this.u32(4, 7)), field('BRANCH_STACK', this.u64(1, 7, 7, 7)),
      field('REGS_USER', this.u64(2, ...registers)),
      field('STACK_USER', this.u64(8 * stack.length, ...stack), stack.length && this.u64(8 * stack.length)));
    for (let i = 1; i < count; i++) this.records.push(this.records.at(-1));
    return this;
  }

  /** Replaces all records with COMPRESSED (81) or COMPRESSED2 (83) ones, which they straddle. */
  compress({ type = 81, chunk = 50, stream = zstdStream(this.records) } = {}) {
    this.records = [];
    for (let at = 0; at < stream.length; at += chunk) {
      const piece = stream.subarray(at, at + chunk);
      this.record(type, 0, type === 81 ? piece : padded(join(this.u64(piece.length), piece)));
    }
    return this;
  }

  attr({ type, config, fields, readFormat = 0, precision = 0, registers = 0, dwarf = false }) {
    const bits = (at, width, value) => BigInt(value) << BigInt(this.bigEndian ? 64 - at - width : at);
    const flags = bits(10, 1, 1) | bits(15, 2, precision) | bits(18, 1, 1) | bits(22, 1, dwarf) | bits(25, 1, this.monotonic);
    const known = join(this.u32(type, this.attrSize), this.u64(config, 1000, fields, readFormat, flags, 0, 0, 0, 0, registers), this.u32(0, 1));
    return Buffer.concat([known], this.attrSize);
  }

  features(directory) {
    const string = (value) => [this.u32(padded(text(value)).length), padded(text(value))];
    const described = this.events.map((event) => [this.attr(event), this.u32(1), string(event.name ?? ''), this.u64(event.id)]);
    return [
      [FEATURE.ARCH, join(string(this.arch))],
      [FEATURE.EVENT_DESC, join(this.u32(this.events.length, this.attrSize), described)],
      ...(directory ? [[FEATURE.DIRECTORY, this.u64(1)]] : []),
    ];
  }

  magic() {
    return Buffer.from(this.bigEndian ? '2ELIFREP' : 'PERFILE2');
  }

  /** As `perf record -o -` writes it. */
  pipeBytes() {
    const head = new PerfData({ bigEndian: this.bigEndian });
    for (const event of this.events) head.record(64, 0, this.attr(event), this.u64(event.id));
    for (const [number, content] of this.features()) head.record(80, 0, this.u64(number), content);
    return join(this.magic(), this.u64(16), head.records, this.records);
  }

  /** `killed`: as a killed perf leaves it. `directory`: the header file of --threads. */
  bytes({ killed = false, directory = false } = {}) {
    const headerSize = 104;
    const ids = this.u64(...this.events.map((event) => event.id));
    const attrs = join(this.events.map((event, index) => [this.attr(event), this.u64(headerSize + 8 * index, 8)]));
    const attrsAt = headerSize + ids.length;
    const dataAt = attrsAt + attrs.length;
    const data = join(this.records);
    const features = this.features(directory);
    let at = dataAt + data.length + 16 * features.length;
    const table = features.map(([, content]) => this.u64((at += content.length) - content.length, content.length));
    const bitmap = features.reduce((bits, [number]) => bits | (1 << number), 0);
    return join(this.magic(),
      this.u64(headerSize, this.attrSize + 16, attrsAt, attrs.length, dataAt, killed ? 0 : data.length, 0, 0, bitmap, 0, 0, 0),
      ids, attrs, data, !killed && [table, features.map(([, content]) => content)]);
  }
}

/** Writes builders, buffers or texts under those names, into a new directory, which it returns. */
export function saveFiles(files, directory = scratch()) {
  for (const [name, content] of Object.entries(files))
    if (content !== undefined) fs.writeFileSync(path.join(directory, name), content.bytes?.() ?? content);
  return directory;
}

/** Saves a perf.data with PID's dump and map and any other files beside it, and returns its path. */
export function saveRecording({ perf, dump, map, ...others }) {
  const files = { 'perf.data': perf, [`jit-${PID}.dump`]: dump, [`perf-${PID}.map`]: map, ...others };
  return path.join(saveFiles(files), 'perf.data');
}
