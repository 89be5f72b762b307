// What bench/run measures. Each entry of ROWS gives one or more lines of its table.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { announced, inEmptyDirectory, inTurn, measure, measureAround, run } from './measure.js';
import { realPrograms } from './programs.js';
import { syntheticRecording } from './synthetic.js';
import { dotnet, inSource, jitscope, NODE_FLAGS, samply, workload } from './tools.js';

/** @typedef {import('./measure.js').Bench} Bench */
/** @typedef {import('./measure.js').Line} Line */
/** @typedef {import('./measure.js').Cost} Cost */

const RATE = ['-g', '-F', '9999'];
const PERF_RECORD = ['perf', 'record', '-k', 'mono', ...RATE];
// Writes two peaks of memory to the file `peak`, in KiB: that of the largest of a profiler's processes at any time, and
// that of all of them together after its program has exited.
const NOTING_PEAK = ['bash', '-c', `"$@" & profiler=$!; exec 3<> <(:); largest=0 together=0
  until [[ -e exited || ! -e /proc/$profiler/exe ]]; do read -rt 0.01 -u 3; done
  while [[ -e /proc/$profiler/exe ]]; do
    total=0
    for pid in $profiler $(cat /proc/"$profiler"/task/*/children); do
      [[ $(<"/proc/$pid/status") =~ VmHWM:[[:space:]]*([0-9]+).*VmRSS:[[:space:]]*([0-9]+) ]] &&
        ((total += BASH_REMATCH[2], largest = BASH_REMATCH[1] > largest ? BASH_REMATCH[1] : largest))
    done
    ((together = total > together ? total : together))
    read -rt 0.01 -u 3
  done 2>/dev/null
  echo "$largest $together" >peak; wait "$profiler"`, 'bash'];
const JITSCOPE_RECORD = [jitscope, 'record', ...RATE, '--'];

/** @param {number} value */
const digits = (value) => (Math.abs(value) >= 100 ? value.toFixed(0) : value.toPrecision(Math.abs(value) >= 10 ? 3 : 2));
/** @param {number} seconds */
const duration = (seconds) => (Math.abs(seconds) < 1 ? `${digits(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`);
/** @param {{seconds: number, cpu: number}} cost */
const withCpu = ({ seconds, cpu }) => `${duration(seconds)} (CPU ${cpu.toFixed(2)} s)`;
/** @param {{seconds: number, range: number}} cost */
const withRange = ({ seconds, range }) => `${duration(seconds)} (range ${duration(range)})`;
/** @type {(work: string, ours: Cost, theirs: {seconds: number, cpu: number}) => Line} */
const speedup = (work, ours, theirs) => [work, withCpu(ours), withCpu(theirs), `${digits(theirs.seconds / ours.seconds)} times faster`];
/** @type {(work: string, ours: Cost, theirs: Cost) => Line} */
const slowdown = (work, ours, theirs) => [work, withCpu(ours), withCpu(theirs), `${digits(ours.seconds / theirs.seconds)} times as long`];
/** @type {(work: string, ours: Cost, theirs: Cost) => Line} */
const memory = (work, ours, theirs) => [work, `${digits(ours.mib)} MiB`, `${digits(theirs.mib)} MiB`, `${digits(ours.mib / theirs.mib)} times as much`];

/** @type {(bench: Bench, runs: number, commands: string[][]) => (Cost & {range: number})[]} */
const compare = (bench, runs, commands) =>
  inTurn(runs, commands.map((command) => () => inEmptyDirectory(bench, (cwd) => measure(command, { cwd }))));

/** @type {(bench: Bench, name: string, functions: number) => string} */
function generated({ inputs }, name, functions) {
  const program = path.join(inputs, name);
  if (!fs.existsSync(program)) fs.writeFileSync(program, run(['node', workload('js/many-functions.js'), `${functions}`], { cwd: inputs }));
  return program;
}

/** @param {Bench} bench */
const largeProgram = (bench) => generated(bench, 'big.js', 20_000);
/**
 * Node's arguments for a set number of rounds, a few seconds' worth.
 * @param {Bench} bench
 */
const fixedWork = (bench) => [generated(bench, 'medium.js', 2000), 'Infinity', '2000'];

/** @param {Bench} bench */
function largeRecording(bench) {
  const cwd = bench.inputs;
  const data = path.join(cwd, 'perf.data');
  if (!fs.existsSync(data)) {
    announced('recording the large run', () =>
      run([...PERF_RECORD, '-o', 'perf.data.part', '--', 'node', ...NODE_FLAGS, largeProgram(bench)], { cwd }));
    fs.renameSync(`${data}.part`, data);
    run(['sync', '--file-system', '.'], { cwd });
  }
  const dumps = fs.readdirSync(cwd).filter((name) => name.endsWith('.dump')).map((name) => path.join(cwd, name));
  return { data, files: [data, ...dumps] };
}

/** @param {string} data */
const samplyImport = (data) => [samply, 'import', '--save-only', '-o', 'profile.json.gz', data];

/** @type {(bench: Bench) => Line[]} */
function againstSamply(bench) {
  const { data, files } = largeRecording(bench);
  const [annotate, imported, peer, read] = compare(bench, bench.runs, [
    [jitscope, 'annotate', data], [jitscope, 'import', data], samplyImport(data), ['sh', '-c', 'cat "$@" >/dev/null', 'sh', ...files],
  ]);
  const { samples } = JSON.parse(run([jitscope, 'report', data, '--format', 'json', '--limit', '1'], { cwd: bench.scratch }));
  const megabytes = files.reduce((sum, file) => sum + fs.statSync(file).size / 1e6, 0);
  return [
    speedup(`\`annotate perf.data\` (${samples} samples), against \`samply import\``, annotate, peer),
    slowdown(`the same, against \`cat\` of its ${digits(megabytes)} MB`, annotate, read),
    speedup('`import`, against `samply import`', imported, peer),
    memory('peak memory of `annotate`, against samply', annotate, peer),
    memory('peak memory of `import`, against samply', imported, peer),
  ];
}

/** @type {(bench: Bench) => Line[]} */
function againstPerf(bench) {
  const { data } = largeRecording(bench);
  const [annotate] = compare(bench, bench.runs, [[jitscope, 'annotate', data]]);
  const steps = inEmptyDirectory(bench, (cwd) => {
    const perf = (/** @type {string[]} */ ...args) => measure(['perf', '--buildid-dir', path.join(cwd, 'cache'), ...args], { cwd });
    const inject = perf('inject', '--jit', '-i', data, '-o', 'jitted.data');
    const report = perf('report', '-i', 'jitted.data', '--stdio', '--no-children', '-g', 'none', '--sort', 'symbol');
    const hottest = fs.readFileSync(path.join(cwd, 'output'), 'utf8').match(/\[\.\] (JS:.*?:\d+:\d+)/)?.[1];
    if (!hottest) throw new Error('perf report names no JavaScript function');
    return [inject, report, perf('annotate', '-i', 'jitted.data', '--stdio', '--symbol', hottest)];
  });
  run(['find', '.', '-name', 'jitted-*.so', '-delete'], { cwd: bench.inputs });
  const total = steps.reduce((sum, step) => ({ seconds: sum.seconds + step.seconds, cpu: sum.cpu + step.cpu }), { seconds: 0, cpu: 0 });
  return [speedup('`annotate perf.data`, against perf inject, report and annotate', annotate, total)];
}

/** @type {(bench: Bench) => Line[]} */
function recordingCost(bench) {
  const work = fixedWork(bench);
  const logging = ['node', ...NODE_FLAGS, ...work];
  const [alone, perf, ours] = inTurn(bench.runs, [[[], logging], [[...PERF_RECORD, '--'], logging], [JITSCOPE_RECORD, ['node', ...work]]]
    .map(([profiler, program]) => () => inEmptyDirectory(bench, (cwd) => measureAround(profiler, program, { cwd }))));
  const added = (/** @type {{seconds: number}} */ cost) => duration(cost.seconds - alone.seconds);
  return [[
    '`record -g` until the program exits, against `perf record -g`', withRange(ours), withRange(perf),
    `adds ${added(ours)}, perf ${added(perf)}`,
  ]];
}

/** @type {(bench: Bench) => Line[]} */
function waitAfterExit(bench) {
  const { data } = largeRecording(bench);
  /** @type {(runs: number, program: string[]) => number} */
  const waitAfter = (runs, program) =>
    inTurn(runs, [() => inEmptyDirectory(bench, (cwd) => measureAround(JITSCOPE_RECORD, program, { cwd }))])[0].wait;
  const program = ['node', largeProgram(bench)];
  const [{ wait, samplySeconds }] = inTurn(bench.runs, [() => inEmptyDirectory(bench, (cwd) => (
    { ...measureAround(JITSCOPE_RECORD, program, { cwd }), samplySeconds: measure(samplyImport(data), { cwd }).seconds }))]);
  // Watching the memory takes CPU time from the saver, so it has runs of its own.
  const [{ largest, together }] = inTurn(Math.min(bench.runs, 3), [() => inEmptyDirectory(bench, (cwd) => {
    const cost = measureAround([...NOTING_PEAK, ...JITSCOPE_RECORD], program, { cwd });
    const peaks = fs.readFileSync(path.join(cwd, 'peak'), 'utf8').split(' ').map((kib) => Number(kib) / 1024);
    return { ...cost, largest: peaks[0], together: peaks[1] };
  })]);
  return [
    ['wait after the large run exits, against `samply import`', duration(wait), duration(samplySeconds), `${digits(wait / samplySeconds)} times as long`],
    ['peak memory of the largest process of `record`', `${digits(largest)} MiB`, '', ''],
    ['the same of all together, once the program has exited', `${digits(together)} MiB`, '', ''],
    ['wait after `node -e 0` exits', duration(waitAfter(bench.runs, ['node', '-e', '0'])), '', ''],
  ];
}

/** @type {(bench: Bench) => Line[]} */
function queries(bench) {
  const profiles = [1e7, 1e4].map((samples) => {
    const profile = path.join(bench.scratch, `${samples}.profile`);
    run([jitscope, 'import', '-o', profile, syntheticRecording(bench.inputs, { compilations: 20_000, samples })], { cwd: bench.scratch });
    return profile;
  });
  /** @type {(work: string, ...args: string[]) => Line} */
  const line = (work, ...args) => {
    const [large, small] = compare(bench, 5 * bench.runs, profiles.map((profile) => [jitscope, ...args, profile]));
    return slowdown(`${work} from 10M samples, against 10k`, large, small);
  };
  return [line('top 20 functions', 'report', '--limit', '20'), line('one annotation', 'annotate'), line('one annotation by name', 'annotate', '-f', 'f100')];
}

/** @type {(bench: Bench) => Line[]} */
function scaling(bench) {
  /** @type {(work: string, ...sizes: {compilations: number, samples: number}[]) => Line} */
  const line = (work, ...sizes) => {
    const [large, small] = compare(bench, bench.runs, sizes.map((size) => [jitscope, 'import', syntheticRecording(bench.inputs, size)]));
    return slowdown(`\`import\` of ${work}`, large, small);
  };
  return [
    line('10M samples, against 1M', { compilations: 20_000, samples: 1e7 }, { compilations: 20_000, samples: 1e6 }),
    line('400k compilations, against 40k', { compilations: 4e5, samples: 12e5 }, { compilations: 4e4, samples: 12e5 }),
    line('ten times both', { compilations: 4e5, samples: 12e5 }, { compilations: 4e4, samples: 12e4 }),
  ];
}

/** @type {(bench: Bench) => Line[]} */
function longRecording(bench) {
  // Attached, so that the program's own memory is not counted as a child's.
  const [long, short] = [40, 4].map((seconds) => inEmptyDirectory(bench, (cwd) => {
    const program = spawn('node', [...NODE_FLAGS, workload('js/recompile.js'), '1000'], { cwd, stdio: 'ignore' });
    try {
      const options = ['-g', '-F', '20000', '--delay', '1', '--duration', `${seconds}`, '-p', `${program.pid}`];
      const cost = measure([jitscope, 'record', ...options], { cwd });
      return { ...cost, samples: JSON.parse(run([jitscope, 'report', '--format', 'json'], { cwd })).samples };
    } finally {
      program.kill('SIGKILL');
    }
  }));
  return [memory(`peak memory of \`record -g\`, ${long.samples} samples against ${short.samples}`, long, short)];
}

/** @type {(bench: Bench) => Line[]} */
function runtimeLogging(bench) {
  /** @type {(work: string, plain: string[], logging: string[]) => Line} */
  const line = (work, plain, logging) => {
    const [on, off] = compare(bench, Math.min(bench.runs, 3), [logging, plain]);
    const added = `adds ${duration(on.seconds - off.seconds)} (CPU ${(on.cpu - off.cpu).toFixed(2)} s)`;
    return [`${work}, no profiler: logging on, against off`, withRange(on), withRange(off), added];
  };
  /** @type {(work: string, ...args: string[]) => Line} */
  const node = (work, ...args) => line(work, ['node', ...args], ['node', ...NODE_FLAGS, ...args]);
  const java = [workload('java/Tiers.java')];
  const project = path.join(bench.scratch, 'cs');
  fs.cpSync(workload('cs'), project, { recursive: true });
  run([...dotnet, 'build', '-c', 'Release', '-o', 'out', '--disable-build-servers', '-p:Tfm=net10.0'], { cwd: project });
  const csharp = [...dotnet, path.join(project, 'out/bench.dll'), 'tiers', '1000000'];
  const settings = ['DOTNET_PerfMapEnabled=1', 'DOTNET_PerfMapStubGranularity=2', 'DOTNET_PerfMapJitDumpPath=.'];
  return [
    node('Node, 2,000 hot functions', ...fixedWork(bench)),
    node('Node, one hot function', workload('js/recompile.js')),
    line('Java, javac and two hot methods', ['java', ...java], ['java', `-agentpath:${inSource('build/test/libjitscope-java.so')}=.`, ...java]),
    line('.NET 10, two hot methods', csharp, ['env', ...settings, ...csharp]),
  ];
}

/** perf comes last, since the disk stays busy with its files for a while. */
export const ROWS = {
  samply: againstSamply,
  record: recordingCost,
  programs: realPrograms,
  wait: waitAfterExit,
  queries,
  scaling,
  long: longRecording,
  logging: runtimeLogging,
  perf: againstPerf,
};
