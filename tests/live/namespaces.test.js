// A command starts each runtime with its own pids and its own /tmp, where our directory is not.
import assert from 'node:assert/strict';
import test from 'node:test';

import { calls, jdks } from '../support/java.js';
import { buildDir, json, workload } from '../support/jitscope.js';
import { needsNamespaces, NEW_NAMESPACES, samplers, Session, until } from '../support/recorder.js';
import { dotnetCommand, dotnetEnvironment, FOREGROUND_JIT, needsDotnet, toolsDir } from '../support/runtimes.js';

const hidden = [buildDir, toolsDir].some((directory) => directory.startsWith('/tmp/')) && 'skipped: a new /tmp would hide the build';

// Each command lives until its input ends.
const nodeCommand = () => [process.execPath, FOREGROUND_JIT, '-r', workload('js/recompile.js'), '-e', 'process.stdin.resume()', 'recompile', '0.2'];
const runtimes = [
  ['Node', {}, nodeCommand, 'hot', /^TurboFan/],
  ...jdks.map(([major, java, available]) => [`JDK ${major}`, available, () => [java, '-Xbatch', ...calls('wait')], 'Calls.keptStatic', /^C[12]/]),
  ...[8, 10].map((major) => [`.NET ${major}`, needsDotnet(major), () => [...dotnetCommand('cs', major), 'array2', '20000', 'wait'], 'Bench::Array2', /OSR$/]),
];

for (const [index, [runtime, available, command, name, tier]] of runtimes.entries()) {
  const [sampler, setup, works] = samplers[index % samplers.length];
  test(`${runtime}, ${sampler}`, { skip: available.skip || works.skip || needsNamespaces.skip || hidden }, async () => {
    const session = new Session(setup);
    const script = 'mount -t tmpfs none /tmp && cd /tmp && unset TMPDIR && "$@"';
    const job = session.start(['--', ...NEW_NAMESPACES, '--mount-proc', 'sh', '-c', script, '-', ...command()], { env: dotnetEnvironment });
    try {
      // Each prints a line once it has worked.
      await until(() => job.stdout, 'the work');
      await session.hasDump(new RegExp(`\\b${name}\\b`));
    } finally {
      job.child.stdin.end();
    }
    assert.equal(await job.ended, 0);
    assert.doesNotMatch(job.stderr, /no names|WARNING/);
    const { compilation, instructions } = json(['annotate', session.profile, '-f', name]);
    assert.match(compilation.tier, tier);
    assert.ok(compilation.samples > 20 && instructions.some((row) => row.text && row.samples));
    assert.deepEqual(session.files(), ['jitscope.profile']);
  });
}
