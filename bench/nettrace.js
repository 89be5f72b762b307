#!/usr/bin/env node
// How fast, and in how much memory, `inlining` reads a large .NET trace.
//   bench/nettrace.js [BUILD_DIRECTORY [TRACE]]
// Without a trace it makes one, of the C# compiler at work.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

import { inTurn, measure, run, temporaryDirectory } from './measure.js';

const [build = 'build/test', given] = process.argv.slice(2);
const jitscope = path.resolve(build, 'jitscope');
const cwd = temporaryDirectory();

function traceCompiler() {
  const tools = process.env.JITSCOPE_TOOLS ?? path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'jitscope');
  const dotnet = path.join(tools, 'dotnet10/lib/dotnet');
  /** @param {string} name */
  const versionOf = (name) => path.join(dotnet, name, fs.readdirSync(path.join(dotnet, name))[0]);
  const references = ['System.Private.CoreLib', 'System.Runtime', 'System.Console']
    .map((name) => `-r:${versionOf('shared/Microsoft.NETCore.App')}/${name}.dll`);
  const source = fileURLToPath(new URL('../tests/workloads/cs/Program.cs', import.meta.url));
  const env = {
    DOTNET_EnableEventPipe: '1',
    DOTNET_EventPipeOutputPath: path.join(cwd, 'csc.nettrace'),
    DOTNET_EventPipeConfig: 'Microsoft-Windows-DotNETRuntime:0x21010:5',
    DOTNET_EventPipeRundown: '0',
    DOTNET_TC_CallCountingDelayMs: '0',
    DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
  };
  run([path.join(dotnet, 'dotnet'), `${versionOf('sdk')}/Roslyn/bincore/csc.dll`, ...references, source], { cwd, env });
  return env.DOTNET_EventPipeOutputPath;
}

const trace = given ? path.resolve(given) : traceCompiler();
const megabytes = fs.statSync(trace).size / 1e6;
/** @type {{failures: {static: number}[], inlined: number}} */
const { failures, inlined } = JSON.parse(run([jitscope, 'inlining', '--format', 'json', trace], { cwd }));
const commands = [[jitscope, 'inlining', trace], ['md5sum', trace]];
const [ours, checksum] = inTurn(9, commands.map((command) => () => measure(command, { cwd })));
console.log('| trace | decisions | time | speed | against `md5sum` | peak memory |\n| ---: | ---: | ---: | ---: | ---: | ---: |');
console.log(`| ${[
  `${megabytes.toFixed(1)} MB`,
  failures.reduce((sum, failure) => sum + failure.static, inlined),
  `${(1000 * ours.seconds).toFixed(0)} ms`,
  `${(megabytes / ours.seconds).toFixed(0)} MB/s`,
  `${(ours.seconds / checksum.seconds).toFixed(1)} times as long`,
  `${ours.mib.toFixed(1)} MiB`,
].join(' | ')} |`);
