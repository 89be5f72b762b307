// A small V8 recording with known code and counts, for tests of the page.
import { Jitdump, PerfData, saveRecording } from './recordings.js';

const MS = 1_000_000;
const [MAIN, LEAF] = [0x10000, 0x20000];
const HOT = [0x30000, 0x31000, 0x32000];

const callTo = (target, from) => [0xe8, ...new Uint8Array(Int32Array.of(target - from - 5).buffer)];
const PROLOGUE = [0x55, 0x48, 0x89, 0xe5]; // push rbp; mov rbp, rsp
const EPILOGUE = [0x5d, 0xc3]; // pop rbp; ret
const COLD = Array.from({ length: 70 }, (_, i) => [0x41, 0x83, 0xc0, i + 1]).flat(); // add r8d, i + 1

/** Offsets in the function `hot`. */
export const LOOP = 4 + 5 + COLD.length;
export const CALL = LOOP + 7;

function hotCode(address, isVariant) {
  return [
    ...PROLOGUE,
    0xbb, isVariant ? 200 : 100, 0, 0, 0, // mov ebx, 100
    ...COLD,
    0x39, 0xf3, 0x73, 14, // cmp ebx, esi; jae to the trap
    ...(isVariant ? [0x0f, 0xaf, 0xc3] : [0x48, 0x01, 0xd8]), // imul eax, ebx or add rax, rbx
    ...callTo(LEAF, address + CALL),
    0xff, 0xcb, 0x75, 0xf0, // dec ebx; jne to the loop
    ...EPILOGUE,
    0x0f, 0x0b, // ud2
  ];
}

/**
 * main calls hot, which calls leaf. Of 1,000 samples hot's three compilations have 20, 600 and 180,
 * and leaf has 200. The variant changes hot in two places, and gives leaf 1,200.
 */
export function pageScene({ isVariant = false, hot = 'hot', leaf = 'leaf', file = '/app/main.js' } = {}) {
  const dump = new Jitdump()
    .load({ address: MAIN, name: `JS:~main ${file}:1:1`, code: [...PROLOGUE, ...callTo(HOT[1], MAIN + 4), ...EPILOGUE] })
    .load({ address: LEAF, name: `JS:*${leaf} ${file}:20:1`, code: [0x31, 0xc0, 0xc3] });
  const perf = new PerfData({ stacks: true }).announce();
  let time = 10 * MS;
  const sample = (count, ip, ...callers) => {
    for (let i = 0; i < count; i++) perf.sample({ time: (time += MS), ip, callers: [...callers, MAIN + 9] });
  };
  [20, 600, 180].forEach((count, index) => {
    dump.load({ time, address: HOT[index], name: `JS:${index ? '*' : '^'}${hot} ${file}:10:1`, code: hotCode(HOT[index], isVariant) });
    sample(count * 0.75, HOT[index] + LOOP + 4);
    sample(count * 0.25, HOT[index] + CALL + 5);
    if (index === 1) sample(isVariant ? 1200 : 200, LEAF + 2, HOT[index] + CALL + 5);
  });
  return saveRecording({ perf, dump });
}
