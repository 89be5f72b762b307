import { CONTEXT, PerfData, READ_GROUP_WITH_IDS, SAMPLE, saveFiles } from '../support/recordings.js';

const fields = Object.values(SAMPLE).reduce((all, bit) => all | bit);
const rich = { fields, readFormat: READ_GROUP_WITH_IDS, registers: 0b111000000, dwarf: true };

function recording(options) {
  const perf = new PerfData(options).exec({ time: 1 }).announce().mmap({ address: 0x1000 }).fork({ pid: 7, time: 5 })
    .lost({ count: 1 }).tscConversion({ shift: 1, multiplier: 2, zero: 3 })
    .sample({ ip: 0x1000, callers: [0x1010], totals: [5], registers: [0x7000, 0x7000, 0x1000], stack: [0x7010, 0x1010] })
    .sample({ ip: 1, kernel: true, chain: [CONTEXT.KERNEL, 1, CONTEXT.USER, 0x1000], totals: (options.events ?? []).map(() => 9) });
  perf.record(0x4a01, 0, Buffer.from('event\0cycles\0')).record(0x4a03, 0, perf.u64(1, 0x1000), perf.u32(7, 4, 0xc3));
  return perf.record(0x4a04, 0, perf.u64(1), perf.u32(7, 0), Buffer.from('jit-7.dump\0'));
}

saveFiles({
  file: recording({ stacks: true }),
  pipe: recording({}).pipeBytes(),
  group: recording({ events: [rich, { ...rich, config: 2 }] }).pipeBytes(),
  swapped: recording({ bigEndian: true }),
  compressed: recording({}).compress({ type: 81, chunk: 200 }),
  compressed2: recording({}).compress({ type: 83, chunk: 200 }).pipeBytes(),
}, process.argv[2]);
