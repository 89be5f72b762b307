// Writes a perf.data and its jitdumps of any size, for the benchmarks that compare sizes.
import fs from 'node:fs';
import path from 'node:path';

export const PID = 5_000_001; // Above any real one.
const CODE_START = 0x1000_0000;
const CODE_SIZE = 256;
const SAMPLES_START_NS = 1e9;
const PERIOD_NS = 100_000;
const CALLEES_PER_CALLER = 100;
const HOT_OFFSETS = 8;

class LittleEndianFile {
  /** @param {string} name */
  constructor(name) {
    this.fd = fs.openSync(name, 'w');
    this.buffer = Buffer.alloc(1 << 20);
    this.used = 0;
  }

  /** @param {number[]} values */
  u32(...values) {
    if (this.used > this.buffer.length / 2) this.flush();
    for (const value of values) this.used = this.buffer.writeUInt32LE(value, this.used);
    return this;
  }

  /** @param {number[]} values */
  u64(...values) {
    for (const value of values) this.u32(value >>> 0, Math.floor(value / 2 ** 32) >>> 0);
    return this;
  }

  /** @param {Buffer} bytes */
  bytes(bytes) {
    if (bytes.length > this.buffer.length / 4) {
      this.flush();
      fs.writeFileSync(this.fd, bytes);
    } else {
      this.used += bytes.copy(this.buffer, this.used);
    }
    return this;
  }

  flush() {
    fs.writeFileSync(this.fd, this.buffer.subarray(0, this.used));
    this.used = 0;
  }

  /** Keeps the kernel from writing the file back during a measurement of wall time. */
  sync() {
    this.flush();
    fs.fsyncSync(this.fd);
    return this;
  }

  close() {
    this.flush();
    fs.closeSync(this.fd);
  }
}

/**
 * With its NUL, padded to 8 bytes.
 * @param {string} text
 */
const padded = (text) => Buffer.concat([Buffer.from(text)], (Buffer.byteLength(text) + 8) & ~7);

export class DumpFile extends LittleEndianFile {
  /** @param {string} folder */
  constructor(folder, pid = PID) {
    super(path.join(folder, `jit-${pid}.dump`));
    this.pid = pid;
    this.loads = 0;
    this.u32(0x4a695444, 1, 40, 62, 0, pid).u64(0, 0);
  }

  /**
   * @param {number} type
   * @param {number} size Of the body, which the caller writes next.
   */
  record(type, size, time = 1000 + this.loads) {
    return this.u32(type, 16 + size).u64(time);
  }

  /**
   * @param {string} name
   * @param {number} address
   * @param {Buffer} code
   * @param {number} [time]
   */
  load(name, address, code, time) {
    const symbol = Buffer.from(`${name}\0`);
    this.record(0, 40 + symbol.length + code.length, time).u32(this.pid, this.pid);
    return this.u64(address, address, code.length, this.loads++).bytes(symbol).bytes(code);
  }
}

/** In the layout of `perf record -g -k mono -o -`. */
export class SampleFile extends LittleEndianFile {
  /** @param {string} name */
  constructor(name, events = 1) {
    super(name);
    const [ATTR, IP_TID_TIME_CALLCHAIN_PERIOD, IDENTIFIER, USE_CLOCKID, MONOTONIC] = [64, 0x127, 1 << 16, 1 << 25, 1];
    this.hasIds = events > 1;
    this.time = SAMPLES_START_NS;
    const fields = IP_TID_TIME_CALLCHAIN_PERIOD | (this.hasIds ? IDENTIFIER : 0);
    this.bytes(Buffer.from('PERFILE2')).u64(16);
    for (let event = 0; event < events; event++) {
      this.record(ATTR, this.hasIds ? 104 : 96).u32(1, 96).u64(event, PERIOD_NS, fields, 0, USE_CLOCKID, 0, 0, 0, 0, 0).u32(0, MONOTONIC);
      if (this.hasIds) this.u64(event + 1);
    }
  }

  /**
   * @param {number} type
   * @param {number} size Of the body, which the caller writes next.
   */
  record(type, size) {
    const USER = 2;
    return this.u32(type, USER + (8 + size) * 0x10000);
  }

  /**
   * @param {number} type
   * @param {string} text
   */
  text(type, text) {
    return this.record(type, padded(text).length).bytes(padded(text));
  }

  /**
   * @param {number} address
   * @param {number} size
   */
  map(address, size, file = '//anon', pid = PID) {
    return this.record(1, 32 + padded(file).length).u32(pid, pid).u64(address, size, 0).bytes(padded(file));
  }

  /** Maps memory for compiled code, and announces the dump. */
  startJit(compilations = 1 << 20, pid = PID) {
    return this.map(CODE_START, compilations * CODE_SIZE, '//anon', pid).map(0x1000, 0x1000, `/jit-${pid}.dump`, pid);
  }

  /**
   * @param {number} parent
   * @param {number} pid
   */
  fork(parent, pid, tid = pid) {
    return this.record(7, 24).u32(pid, parent, tid, parent).u64(this.time++);
  }

  /**
   * @param {number[]} stack Innermost first.
   * @param {{pid?: number, tid?: number, event?: number, delay?: number}} [origin]
   */
  sample(stack, { pid = PID, tid = pid, event = 0, delay = 0 } = {}) {
    const [SAMPLE, CONTEXT_USER] = [9, -512];
    this.record(SAMPLE, (this.hasIds ? 56 : 48) + 8 * stack.length);
    if (this.hasIds) this.u64(event + 1);
    this.u64(stack[0]).u32(pid, tid).u64(this.time + delay, PERIOD_NS, stack.length + 1, CONTEXT_USER, ...stack);
    this.time += PERIOD_NS;
    return this;
  }
}

/** @param {number} number */
export const addressOf = (number) => CODE_START + number * CODE_SIZE;

/** @param {number} number */
export const symbolOf = (number) => `JS:*f${number} /app/program.js:${number + 1}:1`;

/**
 * @param {string} folder
 * @param {number} compilations
 */
function writeDump(folder, compilations) {
  const file = new DumpFile(folder);
  const code = Buffer.alloc(CODE_SIZE, Buffer.from([0x48, 0x83, 0xc0, 0x01])); // add rax, 1
  for (let number = 0; number < compilations; number++) file.load(symbolOf(number), addressOf(number), code);
  file.sync().close();
}

/**
 * @param {string} name
 * @param {number} compilations
 * @param {number} samples
 */
function writeSamples(name, compilations, samples) {
  const file = new SampleFile(name).startJit(compilations);
  let seed = 1;
  /** @param {number} limit */
  const random = (limit) => Math.floor((seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff * limit);
  for (let i = 0; i < samples; i++) {
    const leaf = random(compilations);
    const ip = addressOf(leaf) + 4 * random(HOT_OFFSETS);
    file.sample([ip, addressOf(leaf - leaf % CALLEES_PER_CALLER) + 128, addressOf(0) + 192], { delay: random(1000) });
  }
  file.sync().close();
}

/**
 * Samples fall evenly and at random on the compilations, three frames deep: the worst case for
 * caches. Returns the perf.data's path.
 * @param {string} directory
 * @param {{compilations: number, samples: number}} size
 */
export function syntheticRecording(directory, { compilations, samples }) {
  const folder = path.join(directory, `synthetic-${compilations}-${samples}`);
  const data = path.join(folder, 'perf.data');
  if (fs.existsSync(data)) return data;
  fs.mkdirSync(folder);
  writeDump(folder, compilations);
  writeSamples(`${data}.part`, compilations, samples);
  fs.renameSync(`${data}.part`, data);
  return data;
}
