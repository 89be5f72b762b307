// A runtime that outlives its recording must stop writing the dump or map that we switched on.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';

import { scratch } from '../../support/jitscope.js';
import { hasOpen } from '../../support/open_files.js';
import { needsTool, tool } from '../../support/other_runtimes.js';
import { Session, until } from '../../support/recorder.js';
import { needsAll, needsProgram, needsX86 } from '../../support/runtimes.js';

const OUR_FILE = /(perf|jit|pypy)-[\d-]+\.(map|dump|log)/;

// Each program says "ready", waits for a line, compiles new code, says "compiled" and waits for another.
const JS = `let lines = 0;
console.log('ready');
process.stdin.on('data', () => {
  if (lines++) process.exit(0);
  new Function('let x = 0; for (let i = 0; i < 1e6; i++) x ^= i; return x')();
  console.log('compiled');
});`;
const PHP = 'echo "ready\\n"; fgets(STDIN); for ($i = $x = 0; $i < 100000; $i++) $x ^= $i; echo "compiled\\n"; fgets(STDIN);';
const PYTHON = `print('ready', flush=True); input()
for _ in range(30): exec('for i in range(3000): x = i', {})
print('compiled', flush=True); input()`;
const JULIA = 'println("ready"); readline(); eval(:((x -> x + 1)(1))); println("compiled"); readline()';
const ERLANG = 'io:format("ready~n"), io:get_line(""), calendar:local_time(), io:format("compiled~n"), io:get_line(""), halt().';
const CSHARP = `using System;
class P {
  static void Later() { Console.WriteLine("compiled"); }
  static void Main() { Console.WriteLine("ready"); Console.ReadLine(); Later(); Console.ReadLine(); }
}`;

function saved(name, text) {
  const file = `${scratch()}/${name}`;
  fs.writeFileSync(file, text);
  return file;
}

function mono() {
  const source = saved('p.cs', CSHARP);
  execFileSync('mcs', [source]);
  return ['mono', source.replace(/cs$/, 'exe')];
}

const installed = (name) => needsAll(needsX86, needsProgram(name));
const php = (...rest) => ['php', '-d', 'opcache.enable_cli=1', '-d', 'opcache.jit_buffer_size=16M', '-d', 'opcache.file_update_protection=0', '-d', 'opcache.jit=tracing', ...rest, saved('p.php', `<?php ${PHP}`)];

/** Ends the recording while the command waits for its first line, and returns once it has compiled. */
async function outlive(command) {
  const session = new Session();
  const script = 'trap "" TERM; exec 3<&0; sh -c \'echo $$; exec "$@"\' sh "$@" <&3 & wait $!';
  const settings = { HOME: scratch(), DO_NOT_TRACK: '1', DENO_NO_UPDATE_CHECK: '1' };
  const job = session.start(['--', 'sh', '-c', script, 'sh', ...command], { env: settings });
  await job.says(/^\d+\nready\n/);
  const pid = parseInt(job.stdout);
  await until(() => hasOpen(pid, OUR_FILE), 'its file');
  // The kernel shows a file from tmpfile, such as V8's log, as its inode number.
  const isInTmp = hasOpen(pid, /^\/tmp\/((perf|jit)-\d+\.|#\d+)/);
  job.child.kill('SIGTERM');
  await until(() => fs.existsSync(session.profile), 'the profile');
  // A stream looks for the recorder only once in each second of the clock.
  await sleep(1050 - (Date.now() % 1000));
  job.child.stdin.write('\n');
  await job.says(/compiled/);
  const finish = async () => {
    job.child.stdin.end('\n');
    assert.equal(await job.ended, 0, job.stderr);
    assert.equal(job.stdout, `${pid}\nready\ncompiled\n`);
  };
  return { pid, isInTmp, finish };
}

const runtimes = [
  ['Mono', installed('mcs'), mono],
  ['PHP', installed('php'), php],
  ['Erlang', installed('erl'), () => ['erl', '-noshell', '-eval', ERLANG]],
  ['Bun', needsTool(tool('bun')), () => [tool('bun'), saved('p.js', JS)]],
  ['Deno', needsTool(tool('deno')), () => [tool('deno'), 'run', saved('p.js', JS)]],
  ['PyPy', installed('pypy3'), () => ['pypy3', '-c', PYTHON]],
  ['Julia', needsTool(tool('julia')), () => [tool('julia'), '--startup-file=no', '-e', JULIA]],
];

for (const [name, available, command] of runtimes) {
  test(`${name} stops writing when the recording ends`, available, async () => {
    const { pid, isInTmp, finish } = await outlive(command());
    await until(() => !hasOpen(pid, OUR_FILE), 'the end of the writing').finally(finish);
    assert.ok(!isInTmp, 'it has a file outside the spool');
  });
}

test('a map that the user asked for goes on', installed('php'), async () => {
  const { pid, finish } = await outlive(php('-c', saved('php.ini', 'opcache.jit_debug=16\n')));
  await finish();
  const map = fs.readFileSync(`/tmp/perf-${pid}.map`, 'utf8');
  fs.rmSync(`/tmp/perf-${pid}.map`);
  assert.match(map, /TRACE-1/);
});
