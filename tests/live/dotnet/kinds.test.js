// .NET's resolve stubs, a runtime that is linked into the program, and a recorder that is killed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { assertNoFiles, attachForWork, openFiles } from '../../support/attach.js';
import { isInspected } from '../../support/inspection.js';
import { json, scratch, sum } from '../../support/jitscope.js';
import { background, hasWorked, Session, until } from '../../support/recorder.js';
import { dotnet, dotnetCommand, dotnetEnvironment, needsAll, needsDotnet, needsX86 } from '../../support/runtimes.js';

const u64 = (...values) => Buffer.from(new BigUint64Array(values.map(BigInt)).buffer);
const counted = (text) => Buffer.concat([Buffer.of(text.length), Buffer.from(text)]);

/** Appends assemblies and their manifest to a host, in version 6.0 of the layout in Microsoft.NET.HostModel's Manifest.cs. */
function bundle(host, assemblies) {
  const parts = [host];
  const size = () => sum(parts, (part) => part.length);
  const entries = assemblies.flatMap((file) => {
    const content = fs.readFileSync(file);
    parts.push(Buffer.alloc(4096 - (size() % 4096)), content);
    return [u64(size() - content.length, content.length, 0), Buffer.of(1), counted(path.basename(file))];
  });
  // The manifest's offset goes just before this signature.
  u64(size()).copy(host, host.indexOf('8b1202b96a612038727b930214d7a032', 'hex') - 8);
  return Buffer.concat([...parts, Buffer.from(Uint32Array.of(6, 0, assemblies.length).buffer), counted('id'), u64(0, 0, 0, 0, 0), ...entries]);
}

/**
 * `dotnet publish` needs a download for this, so the SDK's single-file host, which has the runtime
 * linked in, is bundled here. To keep it small, most of the framework lies beside it.
 */
function singleFileApp(major) {
  const directory = scratch();
  const findInSdk = (folder, name) => {
    const root = path.join(path.dirname(dotnet(major)), folder);
    return path.join(root, fs.readdirSync(root, { recursive: true }).find((file) => path.basename(file) === name));
  };
  const coreLibrary = findInSdk('shared', 'System.Private.CoreLib.dll');
  for (const name of fs.readdirSync(path.dirname(coreLibrary)).filter((file) => file.endsWith('.dll'))) {
    fs.symlinkSync(path.join(coreLibrary, '..', name), path.join(directory, name));
  }
  // The SDK writes the assembly's name over this placeholder, the SHA-256 of "foobar".
  const host = fs.readFileSync(findInSdk('packs', 'singlefilehost'));
  host.write('bench.dll\0', host.indexOf('c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2'));
  fs.writeFileSync(path.join(directory, 'bench'), bundle(host, [coreLibrary, dotnetCommand('cs', major)[1]]), { mode: 0o755 });
  return path.join(directory, 'bench');
}

for (const major of [8, 10]) {
  test(`.NET ${major}: a resolve stub is whole`, needsAll(needsDotnet(major), needsX86), () => {
    const session = new Session();
    session.record(['--', ...dotnetCommand('dispatch-cs', major), '200000000'], { env: dotnetEnvironment });
    const { compilation, instructions } = json(['annotate', session.profile, '-f', 'GenerateResolveStub']);
    assert.deepEqual([instructions.at(-1).offset, instructions.at(-1).text], [110, 'jmp rax']);
    assert.equal(sum(instructions, (row) => row.samples), compilation.samples);
    const pastRecord = sum(instructions.filter((row) => row.offset >= 24), (row) => row.samples);
    const nameless = sum(session.report().functions.filter((row) => row.name.startsWith('jit_code_')), (row) => row.samples);
    assert.ok(pastRecord > nameless, `${pastRecord} samples past the 24 logged bytes, ${nameless} without a name`);
  });

  test(`.NET ${major}: -p names a resolve stub that was made earlier`, needsAll(needsDotnet(major), needsX86), async () => {
    const job = background([...dotnetCommand('dispatch-cs', major), '1000000000000'], { env: { ...process.env, ...dotnetEnvironment } });
    try {
      await hasWorked(job.child.pid, 0.4);
      const session = new Session();
      await attachForWork(session, job.child.pid);
      assert.ok(session.samplesOf('stub GenerateResolveStub<GenerateResolveStub>') > 0);
    } finally {
      job.child.kill();
      await job.ended;
    }
  });

  test(`.NET ${major}: -p names the methods of a single-file app`, needsDotnet(major), async () => {
    const job = background([singleFileApp(major), 'tiers', '2000000000'], { env: { ...process.env, ...dotnetEnvironment } });
    const { pid } = job.child;
    try {
      await hasWorked(pid, 0.4);
      assert.doesNotMatch(fs.readFileSync(`/proc/${pid}/maps`, 'utf8'), /libcoreclr|libclrjit/);
      const session = new Session();
      // Its DAC is found by its build id, in the installation that the host came from.
      const recorder = session.start(['-p', String(pid)], { env: { DOTNET_ROOT: path.dirname(dotnet(major)) } });
      await isInspected(recorder.child.pid, pid).finally(() => recorder.child.kill('SIGINT'));
      assert.equal(await recorder.ended, 0, recorder.stderr);
      const { function: name, compilation } = json(['annotate', session.profile, '-f', 'Bench::']);
      assert.match(name, /^Bench::(Step|Mix)$/);
      assert.equal(compilation.inspected, true);
      assertNoFiles(pid);
    } finally {
      job.child.kill();
      await job.ended;
    }
    assert.equal(job.stdout + job.stderr, '');
  });
}

test('.NET stops logging when the recorder is killed', needsDotnet(10), async () => {
  const job = background([...dotnetCommand('cs', 10), 'tiers', '2000000000'], { env: { ...process.env, ...dotnetEnvironment } });
  const { pid } = job.child;
  const isLogging = () => openFiles(pid).includes(`perf-${pid}.map`);
  try {
    await hasWorked(pid, 0.2);
    const recorder = new Session().start(['-p', String(pid)]);
    await until(isLogging, 'the logging to start');
    recorder.child.kill('SIGKILL');
    await recorder.ended;
    await until(() => !isLogging(), 'the logging to stop');
    await until(() => !fs.existsSync(`/tmp/jit-${pid}.dump`) && !fs.existsSync(`/tmp/perf-${pid}.map`), 'its files to go');
  } finally {
    job.child.kill();
    await job.ended;
  }
});
