// Small logs in each runtime's format, with known content.

const u16 = (value) => Buffer.from(Uint16Array.of(value).buffer);
const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const wide = (text) => Buffer.from(`${text}\0`, 'utf16le');
export const varint = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...varint(value >>> 7)]);
const method = (name, signature = 'int32  (int32)') => Buffer.concat([...name.split('::'), signature].map(wide));

export class Nettrace {
  #events = [];
  #sequences = new Map();
  thread = 1;
  /** What was added, for writing in another version of the container. */
  records = [];

  #event(id, ...fields) {
    this.drop(1);
    const payload = Buffer.concat(fields);
    this.records.push({ id, thread: this.thread, payload });
    // Each is the first record of its block, so its numbers are whole rather than differences.
    const numbers = [id, this.#sequences.get(this.thread) - 1, this.thread, 0, this.thread, this.#events.length, payload.length];
    this.#events.push(Buffer.concat([Buffer.from([0x87, ...numbers.flatMap(varint)]), payload]));
    return this;
  }

  on(thread) {
    this.thread = thread;
    return this;
  }

  drop(count) {
    this.#sequences.set(this.thread, (this.#sequences.get(this.thread) ?? 0) + count);
    return this;
  }

  start(id, name) {
    return this.#event(145, u64(id), u64(0), u32(0), u32(0), method(name), u16(0));
  }

  refuse(caller, callee, reason, signature) {
    return this.#event(192, method(caller), method(caller), method(callee, signature), u32(1), wide(reason), u16(0));
  }

  inline(caller, callee) {
    return this.#event(185, method(caller), method(caller), method(callee), u16(0));
  }

  /** `tier` is the runtime's number: 3 for Tier0, 4 for Tier1. */
  load(id, name, { tier = 4, address = 0x1000 * id, size = 16 } = {}) {
    return this.#event(143, u64(id), u64(0), u64(address), u32(size), u32(0), u32(8 | (tier << 7)), method(name), u16(0));
  }

  /** `entries` are [IL offset, native offset]. */
  map(id, entries) {
    const column = (index) => entries.map((entry) => u32(entry[index]));
    return this.#event(190, u64(id), u64(0), Buffer.from([0]), u16(entries.length), ...column(0), ...column(1), u16(0));
  }

  bytes() {
    const parts = [Buffer.from('Nettrace'), u32(20), Buffer.from('!FastSerialization.1')];
    let size = Buffer.concat(parts).length;
    const add = (...added) => added.forEach((part) => {
      parts.push(part);
      size += part.length;
    });
    const open = (type) => add(Buffer.from([5, 5, 1]), u32(4), u32(4), u32(type.length), Buffer.from(`${type}\x06`));
    const block = (type, record) => {
      open(type);
      add(u32(20 + record.length));
      add(Buffer.alloc(-size & 3), u16(20), u16(1), Buffer.alloc(16), record, Buffer.from([6]));
    };
    open('Trace');
    add(Buffer.alloc(48), Buffer.from([6]));
    for (const id of [143, 145, 185, 190, 192]) {
      const payload = Buffer.concat([u32(id), wide('Microsoft-Windows-DotNETRuntime'), u32(id)]);
      block('MetadataBlock', Buffer.concat([Buffer.from([0x80, 0, payload.length]), payload]));
    }
    for (const event of this.#events) block('EventBlock', event);
    return Buffer.concat([...parts, Buffer.from([1])]);
  }
}

/** Two threads compile at once, and A::Run is later compiled again. */
export const nettrace = () => new Nettrace()
  .start(1, 'A::Run').refuse('A::Run', 'A::Big', 'too many il bytes')
  .on(2).start(2, 'A::Other').refuse('A::Other', 'A::Big', 'noinline per IL/cached result')
  .on(1).inline('A::Run', 'A::Tiny').load(1, 'A::Run', { tier: 5 })
  .on(2).refuse('A::Other', 'A::Big', 'noinline per IL/cached result', 'void  ()').load(2, 'A::Other')
  .on(1).start(1, 'A::Run').refuse('A::Run', 'A::Fail', 'does not return').refuse('A::Run', 'A::Größe𝒳', 'has exception handling')
  .load(1, 'A::Run', { address: 0x5000 }).map(1, [[7, 5], [-2, 0], [3, 1], [-3, 10]]);

export const hotspotTasks = `<start_compile_thread name='C2 CompilerThread0' thread='8' process='7'/>
<task compile_id='2' method='app.A run (I)I' bytes='40'>
<klass id='1' name='app.A'/>
<method id='2' holder='1' name='run'/>
<parse method='2'>
<bc code='184' bci='3'/>
<method id='3' holder='1' name='wrap'/>
<call method='3' count='90'/>
<inline_success reason='inline (hot)'/>
<parse method='3'>
<bc code='183' bci='1'/>
<method id='4' holder='1' name='&lt;init&gt;'/>
<call method='4' count='80'/>
<inline_fail reason='executed &lt; MinInliningThreshold times'/>
</parse>
<bc code='184' bci='9'/>
<method id='5' holder='1' name='big'/>
<call method='5' count='900'/>
<inline_fail reason='hot method too big'/>
</parse>
<late_inline method='3' inline_id='1'>
<jvms bci='12' method='2'/>
</late_inline>
<parse method='3'>
<bc code='184' bci='5'/>
<call method='5' count='1'/>
<inline_fail reason='too big'/>
</parse>
<task_done success='1'/>
</task>
`;

export const hotspotHead = `<?xml version='1.0' encoding='UTF-8'?>
<hotspot_log version='160 1' process='7'>
<tty>
<thread_logfile thread='8' filename='/nowhere/hs_c8_pid7.log'/>
<nmethod compile_id='1' compiler='c1' level='3' entry='0x1000' method='app.A run (I)I'/>
<nmethod compile_id='2' compiler='c2' level='4' entry='0x2000' method='app.A run (I)I'/>
<make_not_entrant thread='8' compile_id='1'/>
<uncommon_trap thread='9' reason='unstable_if' action='reinterpret' compile_id='2'>
<jvms bci='4' method='app.A wrap (I)I'/>
<jvms bci='3' method='app.A run (I)I'/>
</uncommon_trap>
<make_not_entrant thread='9' compile_id='2'/>
`;

export const hotspotLog = `${hotspotHead}</tty>\n<compilation_log thread='8'>\n${hotspotTasks}</compilation_log>\n</hotspot_log>\n`;

export const printInlining = `     37    5    b        app.A::run (71 bytes)
                            @ 1   app.A::wrap (5 bytes)   inline (hot)
                              @ 2   app.A::<init> (4 bytes)   failed to inline: too big
               !            @ 33   app.A::big (749 bytes)   hot method too big
     58    5             app.A::run (71 bytes)   made not entrant
                            @ 8  app/B::late (not loaded)   unloaded signature classes
`;

const closure = (name, id) => `0x10 <JSFunction ${name}${name && ' '}(sfi = 0x${id}1)>`;
const shared = (name) => `0x20 {0x0991 <SharedFunctionInfo${name && ' '}${name}>}`;

export const v8 = {
  start: (name, id, target = 'TURBOFAN') => `[compiling method ${closure(name, id)} (target ${target}), mode: ConcurrencyMode::kSynchronous]\n`,
  done: (name, id, target = 'TURBOFAN') => `[completed compiling ${closure(name, id)} (target ${target}) - took 0.1, 0.2, 0.3 ms]\n`,
  refuse: (name, reason = 'exceeds bytecode limit') => `Cannot consider ${shared(name)} for inlining (reason: ${reason})\n`,
  bailout: (name, id, number, pc, reason = 'wrong map') => `[bailout (kind: deopt-eager, reason: ${reason}): begin. deoptimizing ${closure(name, id)}, `
    + `0x30 <Code TURBOFAN>, opt id ${number}, bytecode offset 4, deopt exit 3, FP to SP delta 48, caller SP 0x7f00, pc ${pc}]\n`,
};

export const v8Trace = [
  v8.start('run', 5, 'MAGLEV'), `  cannot inline ${shared('get size')}: direct recursion\n`, '== Inlining 0x0991 <SharedFunctionInfo tiny>\n', v8.done('run', 5, 'MAGLEV'),
  v8.start('run', 5), 'progress: 50%', v8.refuse('big', 5), `Inlining ${shared('tiny')} into ${shared('run')}\n`,
  `Considering ${shared('')} for inlining with 0x40 {0x50 <FeedbackVector[6]>}\n`, 'Not considering call site #31:JSCall, because of recursive inlining\n',
  v8.done('run', 5), v8.bailout('run', 5, 1, '0x2008'),
  v8.start('run', 5), v8.done('run', 5),
  '[marking dependent code 0x60 <Code TURBOFAN> (0x051 <SharedFunctionInfo run>) (opt id 2) for deoptimization, reason: code dependencies]\n',
].join('');

export const v8Rows = `v8-version,11,3,244,8,-node.33,0
code-creation,JS,12,1,0x1000,16,run /srv/a\\x2Cb.js:1:13,0x50,+
code-creation,JS,13,2,0x2000,16,run /srv/a\\x2Cb.js:1:13,0x50,*
code-deopt,3,16,0x2000,-1,173,deopt-eager,</srv/a\\x2Cb.js:4:52> inlined at </srv/c.js:1:1>,wrong map
code-creation,JS,13,4,0x3000,16,run /srv/a\\x2Cb.js:1:13,0x50,*
`;

/** A section of a counter report. Names are what follows "inliner.callSites/failed". */
export function counters(kind, rows) {
  const row = ([name, count], index) =>
    `${String(index).padStart(3)}: ${`inliner.callSites/failed${name}`.padEnd(90)} | ${String(count).padStart(12)} |    50.00% |  __ ${String(index).padStart(3)} __\n`;
  return `\n== ${kind} debug counters ==\n${Object.entries(rows).map(row).join('')}`;
}

export const HASH = 'java/util/Map.get(Ljava/lang/Object;)Ljava/lang/Object;';

export const counterReport = counters('Static', {
  '': 12,
  '/Cold_Call': 7,
  [`/Cold_Call/(${HASH})`]: 5,
  [`/Cold_Call/(${HASH})/scorching`]: 2,
  [`/Cold_Call/(${HASH})/warm`]: 3,
  '/Cold_Call/(a/B.c()V)/warm': 2,
  '/Recursive_Callee/(a/B.c()V)/warm': 1,
  '/calleeHasTooManyBytecodes': 4,
  '/calleeHasTooManyBytecodes:#bytecodeSize': 9000,
}) + counters('Dynamic', {
  '': 5_000_000_940,
  [`/Cold_Call/(${HASH})`]: 940,
  [`/Cold_Call/(${HASH})/scorching`]: 40,
  [`/Cold_Call/(${HASH})/warm`]: 900,
  '/Recursive_Callee/(a/B.c()V)/warm': 5_000_000_000,
});
