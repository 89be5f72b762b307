// Writes a perf.data and its jitdump of any size, for the rows that compare sizes.
import fs from 'node:fs';
import path from 'node:path';

const PID = 5_000_001; // Above any real one.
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
    this.used += bytes.copy(this.buffer, this.used);
    return this;
  }

  flush() {
    fs.writeFileSync(this.fd, this.buffer.subarray(0, this.used));
    this.used = 0;
  }

  close() {
    this.flush();
    fs.fsyncSync(this.fd);
    fs.closeSync(this.fd);
  }
}

/** @param {number} number */
const addressOf = (number) => CODE_START + number * CODE_SIZE;

/**
 * @param {string} name
 * @param {number} compilations
 */
function writeDump(name, compilations) {
  const file = new LittleEndianFile(name).u32(0x4a695444, 1, 40, 62, 0, PID).u64(0, 0);
  const code = Buffer.alloc(CODE_SIZE, Buffer.from([0x48, 0x83, 0xc0, 0x01])); // add rax, 1
  for (let number = 0; number < compilations; number++) {
    const symbol = Buffer.from(`JS:*f${number} /app/program.js:${number + 1}:1\0`);
    file.u32(0, 56 + symbol.length + CODE_SIZE).u64(1000 + number).u32(PID, PID);
    file.u64(addressOf(number), addressOf(number), CODE_SIZE, number).bytes(symbol).bytes(code);
  }
  file.close();
}

/**
 * In the layout of `perf record -g -k mono -o -`.
 * @param {string} name
 * @param {number} compilations
 * @param {number} samples
 */
function writeSamples(name, compilations, samples) {
  const [ATTR, MMAP, SAMPLE, USER, CONTEXT_USER] = [64, 1, 9, 2, -512];
  const [IP_TID_TIME_CALLCHAIN_PERIOD, USE_CLOCKID, MONOTONIC] = [0x127, 1 << 25, 1];
  const file = new LittleEndianFile(name).bytes(Buffer.from('PERFILE2')).u64(16);
  /** @type {(type: number, size: number) => LittleEndianFile} */
  const record = (type, size) => file.u32(type, USER + (8 + size) * 0x10000);
  record(ATTR, 96).u32(1, 96).u64(0, PERIOD_NS, IP_TID_TIME_CALLCHAIN_PERIOD, 0, USE_CLOCKID, 0, 0, 0, 0, 0).u32(0, MONOTONIC);
  record(MMAP, 40).u32(PID, PID).u64(CODE_START, compilations * CODE_SIZE, 0).bytes(Buffer.from('//anon\0\0'));
  record(MMAP, 56).u32(PID, PID).u64(0x1000, 0x1000, 0).bytes(Buffer.concat([Buffer.from(`/jit-${PID}.dump`)], 24));

  let seed = 1;
  /** @param {number} limit */
  const random = (limit) => Math.floor((seed = (seed * 48271) % 0x7fffffff) / 0x7fffffff * limit);
  for (let i = 0; i < samples; i++) {
    const leaf = random(compilations);
    const ip = addressOf(leaf) + 4 * random(HOT_OFFSETS);
    record(SAMPLE, 72).u64(ip).u32(PID, PID).u64(SAMPLES_START_NS + i * PERIOD_NS + random(1000), PERIOD_NS);
    file.u64(4, CONTEXT_USER, ip, addressOf(leaf - leaf % CALLEES_PER_CALLER) + 128, addressOf(0) + 192);
  }
  file.close();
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
  writeDump(path.join(folder, `jit-${PID}.dump`), compilations);
  writeSamples(`${data}.part`, compilations, samples);
  fs.renameSync(`${data}.part`, data);
  return data;
}
