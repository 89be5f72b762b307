// Where the benchmarks find jitscope, the runtimes and the workloads.
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** @param {string} name */
export const inSource = (name) => fileURLToPath(new URL(`../${name}`, import.meta.url));
/** @param {string} name */
export const workload = (name) => inSource(`tests/workloads/${name}`);
export const jitscope = inSource('build/test/jitscope');

// Where scripts/install-deps puts them.
const tools = process.env.JITSCOPE_TOOLS ?? path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'jitscope');
export const samply = path.join(tools, 'samply/bin/samply');
export const dotnetRoot = path.join(tools, 'dotnet10/lib/dotnet');
export const dotnet = ['env', 'DOTNET_CLI_TELEMETRY_OPTOUT=1', 'DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1', path.join(dotnetRoot, 'dotnet')];

/** What perf needs to name Node's code. */
export const NODE_FLAGS = ['--perf-prof', '--interpreted-frames-native-stack'];
