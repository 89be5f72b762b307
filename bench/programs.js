// The row `programs` of bench/run: what each profiler costs three real compilers.
import fs from 'node:fs';
import path from 'node:path';

import { inEmptyDirectory, inTurn, measureAround } from './measure.js';
import { dotnet, dotnetRoot, inSource, jitscope, NODE_FLAGS, workload } from './tools.js';

/** @typedef {import('./measure.js').Bench} Bench */
/** @typedef {import('./measure.js').Line} Line */

/**
 * @typedef {object} Program
 * @property {string} name
 * @property {string[]} plain
 * @property {string[]} logging The same, with what perf needs to name its code.
 * @property {string[]} withFramePointers The same, with what `perf record -g` needs too.
 * @property {string} ownProfiler
 * @property {string[]} profiled The same, under the runtime's own profiler.
 */

// The workloads are copied into this many packages or namespaces, for a few seconds of work.
const JAVA_COPIES = 30;
const CSHARP_COPIES = 150;

/**
 * Writes numbered copies of the files into the inputs, and returns their paths.
 * @param {Bench} bench
 * @param {string[]} files
 * @param {number} copies
 * @param {(text: string, name: string) => string} moveInto
 */
function copiesOf({ inputs }, files, copies, moveInto) {
  return Array.from({ length: copies }, (_, index) => `copy${index}`).flatMap((name) => files.map((file) => {
    const copy = path.join(inputs, 'sources', name, path.basename(file));
    fs.mkdirSync(path.dirname(copy), { recursive: true });
    fs.writeFileSync(copy, moveInto(fs.readFileSync(file, 'utf8'), name));
    return copy;
  }));
}

/** @returns {Program} */
function tsc() {
  const node = (/** @type {string[]} */ ...flags) => ['node', ...flags, inSource('node_modules/typescript/lib/tsc.js'), '--noEmit', '-p', inSource('.')];
  const logging = node(...NODE_FLAGS);
  return { name: 'tsc', plain: node(), logging, withFramePointers: logging, ownProfiler: '`--cpu-prof`', profiled: node('--cpu-prof') };
}

/** @type {(bench: Bench) => Program} */
function javac(bench) {
  const files = ['java/Calls.java', 'java/Frames.java', 'inlining-java/Inlining.java', 'references-java/Words.java'].map(workload);
  const sources = copiesOf(bench, files, JAVA_COPIES, (text, name) => `package ${name};\n${text}`);
  const command = (/** @type {string[]} */ ...flags) => ['javac', ...flags.map((flag) => `-J${flag}`), '-proc:none', '-nowarn', '-d', 'classes', ...sources];
  const agent = `-agentpath:${inSource('build/test/libjitscope-java.so')}=.`;
  return {
    name: 'javac',
    plain: command(),
    logging: command(agent),
    withFramePointers: command(agent, '-XX:+PreserveFramePointer'),
    ownProfiler: 'JFR',
    profiled: command('-XX:StartFlightRecording:settings=profile,filename=javac.jfr'),
  };
}

/** @type {(bench: Bench) => Program} */
function csc(bench) {
  const versionOf = (/** @type {string} */ name) => path.join(dotnetRoot, name, fs.readdirSync(path.join(dotnetRoot, name))[0]);
  const references = ['System.Private.CoreLib', 'System.Runtime', 'System.Console'].map((name) => `-r:${versionOf('shared/Microsoft.NETCore.App')}/${name}.dll`);
  const sources = copiesOf(bench, [workload('cs/Program.cs')], CSHARP_COPIES, (text, name) => `namespace ${name};\n${text}`);
  const command = (/** @type {string[]} */ ...settings) =>
    ['env', ...settings, ...dotnet, `${versionOf('sdk')}/Roslyn/bincore/csc.dll`, '-nologo', '-optimize', '-t:library', '-out:out.dll', ...references, ...sources];
  const logging = command('DOTNET_PerfMapEnabled=1', 'DOTNET_PerfMapJitDumpPath=.');
  // The sampler, and the runtime's default events, which name the methods.
  const providers = 'Microsoft-DotNETCore-SampleProfiler:0xF00000000000:4,Microsoft-Windows-DotNETRuntime:0x14C14FCCBD:4';
  const profiled = command('DOTNET_EnableEventPipe=1', 'DOTNET_EventPipeOutputPath=csc.nettrace', `DOTNET_EventPipeConfig=${providers}`);
  return { name: 'csc', plain: command(), logging, withFramePointers: logging, ownProfiler: 'EventPipe', profiled };
}

/**
 * The name, the profiler's command and the program's, for each way to profile it.
 * @param {Bench} bench
 * @param {Program} program
 * @returns {[string, string[], string[]][]}
 */
function profilers({ other }, program) {
  /** @type {(name: string, tool: string) => [string, string[], string[]][]} */
  const recorders = (name, tool) => [[`${name}\`record\``, [tool, 'record', '--'], program.plain], [`${name}\`record -g\``, [tool, 'record', '-g', '--'], program.plain]];
  // This is the rate of `record -g`.
  const perf = (/** @type {string[]} */ ...options) => ['perf', 'record', '--no-buildid-cache', '-k', 'mono', '-F', '999', ...options, '--'];
  return [
    ...recorders('', jitscope),
    ...(other ? recorders('the other jitscope\'s ', other) : []),
    ['`perf record -g`', perf('-g'), program.withFramePointers],
    ['`perf record --call-graph dwarf`', perf('--call-graph', 'dwarf'), program.logging],
    [program.ownProfiler, [], program.profiled],
  ];
}

/** @type {(bench: Bench, program: Program) => Line[]} */
function profilingCost(bench, program) {
  const ways = profilers(bench, program);
  const [alone, ...costs] = inTurn(bench.runs, [[[], program.plain], ...ways.map(([, ...commands]) => commands)]
    .map(([profiler, command]) => () => inEmptyDirectory(bench, (cwd) => measureAround(profiler, command, { cwd }))));
  const time = (/** @type {typeof alone} */ cost) => `${cost.seconds.toFixed(2)} s (range ${cost.range.toFixed(2)} s, CPU ${cost.cpu.toFixed(2)} s)`;
  const ratio = (/** @type {number} */ seconds) => (seconds / alone.seconds).toFixed(2);
  return costs.map((cost, index) => [
    `${program.name} under ${ways[index][0]}, against no profiler`, time(cost), time(alone),
    `${ratio(cost.seconds)} times as long, ${ratio(cost.seconds + cost.wait)} with saving; ${((cost.bytes - alone.bytes) / 1e6).toFixed(1)} MB`,
  ]);
}

/** @type {(bench: Bench) => Line[]} */
export const realPrograms = (bench) => [tsc(), javac(bench), csc(bench)].flatMap((program) => profilingCost(bench, program));
