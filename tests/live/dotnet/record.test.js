// Records real .NET, as an ordinary user.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json, workload } from '../../support/jitscope.js';
import { assertJitCodeIsNamed, assertLoopIsHot, samplers, Session } from '../../support/recorder.js';
import { dotnet, dotnetCommand, dotnetEnvironment, needsDotnet } from '../../support/runtimes.js';
import { assertSampleCount } from '../../support/statistics.js';

const env = dotnetEnvironment;
const ARRAY2 = ['array2', '10000'];
// All that a program needs of an installation, which is far smaller without its SDK.
const RUNTIME_PARTS = ['dotnet', 'host', 'shared/Microsoft.NETCore.App'];

function assertCleanRecording(session) {
  assert.equal(session.hottest().name, 'Bench::Array2');
  assertJitCodeIsNamed(session.report());
  assert.deepEqual(session.files(), ['jitscope.profile']);
}

for (const major of [8, 10]) {
  for (const [sampler, setup, available] of samplers) {
    test(`.NET ${major}, ${sampler}: Array2 and its innermost loop`, { skip: needsDotnet(major).skip || available.skip }, () => {
      const session = new Session({ ...setup, ordinary: true });
      const [host] = RUNTIME_PARTS.map((part) => session.reachable(path.join(dotnet(major), '..', part), `dotnet/${part}`));
      const assembly = path.join(session.reachable(path.dirname(dotnetCommand('cs', major)[1])), 'bench.dll');
      assert.equal(session.record(['--', host, assembly, ...ARRAY2], { env }).stdout, '6\n');
      assertCleanRecording(session);
      const { compilation, loops } = json(['annotate', session.profile]);
      assert.equal(compilation.tier, 'OptimizedTier1OSR');
      const innermost = loops.reduce((a, b) => (b.depth > a.depth ? b : a));
      assert.equal(innermost.depth, 4);
      assert.ok(innermost.instructions < 40, JSON.stringify(loops));
      assertLoopIsHot({ compilation, loops: [innermost] }, 0.88);
      assert.match(session.settings()['runtime.dotnet'], new RegExp(`^${major}\\.`));
    });
  }

  test(`.NET ${major} behind a shell script, with W^X on and nothing left in /tmp`, needsDotnet(major), () => {
    const session = new Session();
    const script = `mkfifo "$TMPDIR/input"; "$@" wait <"$TMPDIR/input" & echo $!
      until grep -q doublemapper /proc/$!/maps; do kill -0 $! || exit 1; sleep 0.05; done 3>"$TMPDIR/input"; wait`;
    const { stdout } = session.record(['--', 'sh', '-c', script, '-', ...dotnetCommand('cs', major), ...ARRAY2], { env });
    assertCleanRecording(session);
    const pid = parseInt(stdout);
    for (const name of [`jit-${pid}.dump`, `perf-${pid}.map`, `perfinfo-${pid}.map`]) assert.ok(!fs.existsSync(`/tmp/${name}`), name);
  });

  test(`.NET ${major} behind dotnet run`, needsDotnet(major), () => {
    const session = new Session();
    const project = path.join(session.root, 'project');
    fs.cpSync(workload('cs'), project, { recursive: true });
    const command = [dotnet(major), 'run', '-c', 'Release', '--project', project, '--disable-build-servers', '--', ...ARRAY2];
    session.record(['-F', '499', '--', ...command], { env: { ...env, Tfm: `net${major}.0`, DOTNET_ROOT: path.dirname(dotnet(major)) } });
    // The loop does a fixed amount of work, so a faster processor takes fewer samples.
    assertSampleCount(session.samplesOf('Bench::Array2'), [100, Infinity]);
    assertJitCodeIsNamed(session.report());
    assert.deepEqual(session.files(), ['jitscope.profile']);
  });
}

test("the user's own .NET settings and files are kept", needsDotnet(10), () => {
  const session = new Session();
  const own = { DOTNET_PerfMapEnabled: '3', DOTNET_PerfMapJitDumpPath: session.cwd, DOTNET_TieredCompilation: '0' };
  session.record(['--', ...dotnetCommand('cs', 10), ...ARRAY2], { env: { ...env, ...own } });
  assert.equal(session.hottest().name, 'Bench::Array2');
  assert.match(session.files().join(' '), /^jitscope.profile perf-\d+\.map$/);
  const settings = session.settings();
  assert.equal(settings['user.DOTNET_TieredCompilation'], '0');
  assert.equal(settings['added.DOTNET_PerfMapEnabled'], undefined);
});

test("files that we caused are removed from the user's directory for them", needsDotnet(8), () => {
  const session = new Session();
  session.record(['--', ...dotnetCommand('cs', 8), ...ARRAY2], { env: { ...env, DOTNET_PerfMapJitDumpPath: session.cwd } });
  assertCleanRecording(session);
});
