// Recordings that grow along one axis each. Their hottest function is f0.
import fs from 'node:fs';
import path from 'node:path';
import { v8 } from '../../tests/support/jit_logs.js';
import { addressOf, DumpFile, PID, SampleFile, symbolOf } from '../synthetic.js';

const [LINE_TABLE, INLINE_TABLE] = [2, 0x4a53];
const [SPOOL_SETTING, SPOOL_WARNING] = [0x4a01, 0x4a02];
const LIBRARIES_START = 0x7000_0000_0000;

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);

// add rax, STEP; call rbx; dec ecx; jne to the start; ret. `variant` makes the other side of a diff.
const [CALL_AT, RETURN_AT] = [4, 6];
const loop = (variant) => Buffer.from([0x48, 0x83, 0xc0, 1 + variant, 0xff, 0xd3, 0xff, 0xc9, 0x75, 0xf6, 0xc3]);
const LOOP_SIZE = loop(0).length - 1;
const loops = (count, variant) => Buffer.concat([...times(count, (i) => loop(i % 7 ? 0 : variant).subarray(0, LOOP_SIZE)), Buffer.from([0xc3])]);
const inCall = (number) => addressOf(number) + RETURN_AT;

/** Turns `fill` into a function that writes FOLDER/input, with its dump beside it. */
const recording = (fill, eventsAt = () => 1) => (folder, size, variant) => {
  const perf = new SampleFile(path.join(folder, 'input'), eventsAt(size)).startJit();
  const dump = new DumpFile(folder);
  const compile = (count, name = symbolOf) => times(count, (i) => dump.load(name(i), addressOf(i), loop(variant)));
  fill({ perf, dump, compile, folder, size, variant });
  perf.close();
  dump.close();
};

const callEach = (perf, count, origin = () => ({})) => times(count, (i) => {
  perf.sample([addressOf(i), inCall(0)], origin(i));
  perf.sample([addressOf(0), inCall(i)], origin(i));
});

/** `stacks` has the inlined methods of each loop in the code, innermost first. */
function inlineTable(dump, address, methods, stacks) {
  const body = Buffer.concat([
    Buffer.from(varint(methods.length)),
    Buffer.from(methods.map((name) => `${name}\0App.java\0`).join('')),
    Buffer.from(varint(stacks.length)),
    ...stacks.map((stack, i) => Buffer.from([i * LOOP_SIZE, stack.length, ...stack.flatMap((method) => [method, 1 + method, 0])].flatMap(varint))),
  ]);
  dump.record(INLINE_TABLE, 8 + body.length).u64(address).bytes(body);
}

const javaMethod = (number) => `int App.f${number}(int)`;

function withInlining({ perf, dump, variant }, methods, stacks) {
  inlineTable(dump, addressOf(0), times(methods, javaMethod), stacks);
  dump.load(`${javaMethod(0)} [C2]`, addressOf(0), loops(stacks.length, variant));
  times(stacks.length, (i) => perf.sample([addressOf(0) + i * LOOP_SIZE, inCall(0) + i * LOOP_SIZE]));
}

const manySamples = ({ perf, compile, size }, events) => {
  compile(200);
  times(size, (i) => perf.sample([addressOf(i % 3 ? i % 199 : 0), inCall(i % 53)], { event: i % events }));
};

export const recordings = {
  samples: [30_000, recording((scene) => manySamples(scene, 1))],
  'samples of two events': [20_000, recording((scene) => manySamples(scene, 2), () => 2)],
  events: [100, recording(({ perf, compile, size }) => {
    compile(size);
    callEach(perf, size, (event) => ({ event }));
  }, (size) => size)],
  functions: [1500, recording(({ perf, compile, size }) => {
    compile(size);
    callEach(perf, size);
  })],
  'functions of one name': [1000, recording(({ perf, compile, size }) => {
    compile(size, (i) => `JS:*f0 /app/program.js:${i + 1}:1`);
    callEach(perf, size);
  })],
  'compilations of one function': [1000, recording(({ perf, compile, size }) => {
    compile(size, () => symbolOf(0));
    callEach(perf, size);
  })],
  'compilations at one address': [1000, recording(({ perf, dump, size, variant }) => times(size, (i) => {
    dump.load(symbolOf(i % 2 * i), addressOf(0), loop(variant), perf.time - 1);
    perf.sample([addressOf(0) + CALL_AT]);
  }))],
  'stack depth': [800, recording(({ perf, compile, size }) => {
    compile(size);
    times(20, (i) => perf.sample([addressOf(0), ...times(size - 1, (depth) => inCall((depth + i) % size))]));
  })],
  'depth of recursion': [800, recording(({ perf, compile, size }) => {
    compile(20);
    times(20, (i) => perf.sample([addressOf(0), ...times(size - 2, (depth) => inCall(depth % 2)), inCall(i)]));
  })],
  threads: [3000, recording(({ perf, compile, size }) => {
    compile(10);
    times(size, (i) => perf.fork(PID, PID, PID + i).sample([addressOf(0), inCall(i % 10)], { tid: PID + i }));
  })],
  'processes with a jitdump each': [150, recording(({ perf, folder, size, variant }) => times(size, (i) => {
    const pid = PID + 1 + i;
    new DumpFile(folder, pid).load(symbolOf(0), addressOf(0), loop(variant)).close();
    perf.startJit(1, pid).sample([addressOf(0)], { pid });
  }))],
  'forks of a process with as many mappings': [1000, recording(({ perf, compile, size }) => {
    compile(size);
    times(size, (i) => perf.map(LIBRARIES_START + i * 0x1000, 0x1000));
    times(size, (i) => perf.fork(PID, PID + 1 + i).sample([addressOf(0), inCall(i)], { pid: PID + 1 + i }));
    perf.sample([addressOf(0)]);
  })],
  'forks of forks': [1000, recording(({ perf, compile, size }) => {
    compile(1);
    times(size, (i) => perf.sample([addressOf(0)], { pid: PID + i }).fork(PID + i, PID + i + 1));
  })],
  'mapped files': [1000, recording(({ perf, compile, size }) => {
    compile(1);
    times(size, (i) => perf.map(LIBRARIES_START + i * 0x1000, 0x1000, `/nowhere/lib${i}.so`));
    times(size, (i) => perf.sample([LIBRARIES_START + i * 0x1000, inCall(0)]).sample([addressOf(0)]));
  })],
  'instructions and source lines of one function': [2000, recording(({ perf, dump, folder, size, variant }) => {
    const [count, source] = [size / 4, path.join(folder, 'program.js')];
    fs.writeFileSync(source, times(count, (i) => `while (n--) sum += g${i}();\n`).join(''));
    const file = Buffer.from(`${source}\0`);
    dump.record(LINE_TABLE, 16 + count * (16 + file.length)).u64(addressOf(0), count);
    times(count, (i) => dump.u64(addressOf(0) + i * LOOP_SIZE).u32(i + 1, 1).bytes(file));
    dump.load(symbolOf(0), addressOf(0), loops(count, variant));
    times(count, (i) => perf.sample([addressOf(0) + i * LOOP_SIZE, inCall(0) + i * LOOP_SIZE]));
  })],
  'inline depth': [300, recording((scene) => withInlining(scene, scene.size, times(20, (i) => times(scene.size - i, (depth) => depth).reverse())))],
  'methods inlined into one': [500, recording((scene) => withInlining(scene, scene.size, times(scene.size, (i) => (i ? [i, 0] : [0]))))],
  'compilations that inline one method': [1000, recording(({ perf, dump, size, variant }) => times(size, (i) => {
    inlineTable(dump, addressOf(i), [javaMethod(0), javaMethod(i + 1)], [[0, 1]]);
    dump.load(`${javaMethod(i + 1)} [C2]`, addressOf(i), loop(variant));
    perf.sample([addressOf(i)]);
  }))],
  'warnings and settings': [1000, recording(({ perf, compile, size, variant }) => {
    compile(1);
    times(size, (i) => perf.text(SPOOL_SETTING, `user.DOTNET_Flag${i}\0${variant}`).text(SPOOL_WARNING, `warning ${i}`));
    perf.sample([addressOf(0)]);
  })],
};

/** Each function has a call that was not inlined, says the log. */
export const loggedRecordings = {
  'functions of a recording with a log': [500, recording(({ perf, compile, folder, size }) => {
    compile(size);
    callEach(perf, size);
    const compilation = (i) => v8.start(`f${i}`, i) + v8.refuse('f0') + times(9, (k) => v8.refuse(`g${k}`)).join('') + v8.done(`f${i}`, i);
    fs.writeFileSync(path.join(folder, 'input.log'), times(size, compilation).join(''));
  })],
};
