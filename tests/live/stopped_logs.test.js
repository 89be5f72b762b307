// A runtime that is still running when its recording ends must stop writing its code and the logs of --inlining.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import test from 'node:test';

import { hasOpen } from '../support/open_files.js';
import { Session, until } from '../support/recorder.js';
import { dotnetCommand, dotnetEnvironment, javaClasses, needsDotnet, needsProgram } from '../support/runtimes.js';

const LOG = /\.nettrace|hotspot-pid|hs_c\d+_pid|v8\.log/;
const DUMP = /jit-\d+\.dump/;

const KEEPS_COMPILING = 'let n = 0; setInterval(() => eval(`(() => ${n++})()`), 20); process.stdin.on("end", process.exit).resume()';

for (const [name, available, code, command] of [
  // .NET 8 never closes its dump, but stops writing it when it closes its map.
  ['.NET', needsDotnet(8), /perf-\d+\.map/, () => [...dotnetCommand('inlining-cs', 8), 'wait']],
  ['Java', needsProgram('javac'), DUMP, () => ['java', '-cp', javaClasses('java'), 'Calls', 'wait']],
  ['Node', {}, DUMP, () => [process.execPath, '-e', KEEPS_COMPILING]],
]) {
  // A program that ignores the signal is waited for after the profile is saved, as with --duration.
  test(`${name} stops logging while jitscope waits for it`, available, async () => {
    const session = new Session();
    const script = 'trap "" TERM; exec 3<&0; "$@" <&3 & echo $!; wait $!';
    const job = session.start(['--inlining', '--', 'sh', '-c', script, 'sh', ...command()], { env: dotnetEnvironment });
    await job.says(/^\d+\n/);
    const pid = parseInt(job.stdout);
    await until(() => hasOpen(pid, LOG) && hasOpen(pid, code), 'the logs');
    job.child.kill('SIGTERM');
    await until(() => fs.existsSync(session.profile) && !hasOpen(pid, LOG) && !hasOpen(pid, code), 'the end of the logs');
    job.child.stdin.end();
    assert.equal(await job.ended, 0, job.stderr);
    assert.deepEqual(fs.readdirSync('/tmp').filter((file) => file.endsWith(`_pid${pid}.log`)), []);
  });
}
