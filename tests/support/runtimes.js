// The real runtimes that live tests record. scripts/install-deps installs them.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

import { needsCorpus, workload } from './jitscope.js';

export const toolsDir =
  process.env.JITSCOPE_TOOLS ?? path.join(process.env.XDG_CACHE_HOME ?? path.join(os.homedir(), '.cache'), 'jitscope');

const mustHaveEverything = process.env.CI === 'true' && !needsCorpus.skip;

/** Test options that skip without `available`. With CI=true and the corpus, the test runs and fails instead. */
export function needs(available, what) {
  return { skip: !available && !mustHaveEverything && `skipped: ${what} is not available` };
}

/** The same for what cannot be installed, and so may be skipped anywhere. */
export const needsHardware = (available, what) => ({ skip: !available && `skipped: this hardware has no ${what}` });
export const needsX86 = needsHardware(process.arch === 'x64', 'x86-64 processor');

/** Test options that skip if any of `requirements` does. */
export const needsAll = (...requirements) => ({ skip: requirements.find(({ skip }) => skip)?.skip ?? false });

export const onPath = (name) => spawnSync('sh', ['-c', 'command -v "$0"', name]).status === 0;
export const needsProgram = (name) => needs(onPath(name), name);

/** With this flag, V8 reaches each tier at the same point of a program, however long compiling takes. */
export const FOREGROUND_JIT = '--no-concurrent-recompilation';

export const dotnet = (major) => path.join(toolsDir, `dotnet${major}/lib/dotnet/dotnet`);
export const needsDotnet = (major) => needs(fs.existsSync(dotnet(major)), `.NET ${major}`);
export const dotnetEnvironment = {
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1',
  DOTNET_NOLOGO: '1',
  DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: '1',
};

/** Builds tests/workloads/`name` once per content with `build(copy)`, and returns that copy. */
function builtWorkload(name, variant, build) {
  const hash = createHash('sha256').update(variant);
  for (const file of fs.readdirSync(workload(name)).sort()) hash.update(fs.readFileSync(workload(name, file)));
  const built = path.join(toolsDir, 'workloads', `${name}-${hash.digest('hex').slice(0, 12)}`);
  if (fs.existsSync(built)) return built;
  fs.mkdirSync(path.dirname(built), { recursive: true });
  const copy = fs.mkdtempSync(`${built}-`);
  try {
    fs.cpSync(workload(name), copy, { recursive: true });
    build(copy);
    // Some tests run it as an ordinary user.
    fs.chmodSync(copy, 0o755);
    fs.renameSync(copy, built);
  } catch (error) {
    fs.rmSync(copy, { recursive: true, force: true });
    // Another test may have finished the same build first.
    if (!fs.existsSync(built)) throw error;
  }
  return built;
}

/** The command that runs the C# project in tests/workloads/`name`, whose assembly is bench.dll. */
export function dotnetCommand(name, major, define = 'BASE') {
  const built = builtWorkload(name, `${major} ${define}`, (cwd) => {
    const properties = [`-p:Tfm=net${major}.0`, `-p:DefineConstants=${define}`];
    execFileSync(dotnet(major), ['build', '-c', 'Release', '-o', 'out', '--disable-build-servers', ...properties], {
      cwd,
      encoding: 'utf8',
      env: { ...process.env, ...dotnetEnvironment },
    });
  });
  return [dotnet(major), path.join(built, 'out/bench.dll')];
}

/** The class path of the Java sources in tests/workloads/`name`. */
export function javaClasses(name) {
  return builtWorkload(name, 'java', (cwd) => {
    execFileSync('javac', ['-g', '--release', '17', ...fs.readdirSync(cwd).filter((file) => file.endsWith('.java'))], { cwd });
  });
}
