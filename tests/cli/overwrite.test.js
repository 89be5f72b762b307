// No output replaces an input, and a profile that is replaced is kept.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { json, ok, refuses } from '../support/jitscope.js';
import { Jitdump, PID, PerfData, saveRecording } from '../support/recordings.js';

function scene(count = 1) {
  const dump = new Jitdump().load({ address: 0x1000, name: 'f', code: [0x90, 0xc3] });
  const input = saveRecording({ dump, perf: new PerfData().announce().sample({ ip: 0x1000, count }) });
  const cwd = path.dirname(input);
  ok(['import', input], { cwd });
  return { cwd, input, at: (name) => path.join(cwd, name) };
}

function assertRefused(args, file, options) {
  const before = fs.readFileSync(file);
  refuses(args, /is an input too|holds a recording/, options);
  assert.deepEqual(fs.readFileSync(file), before, args.join(' '));
}

const readers = [['report'], ['annotate'], ['probes'], ['inlining'], ['export', '--format', 'folded']];

test('-o refuses the input, by whatever name it is given', () => {
  const { cwd, at } = scene();
  const profile = at('jitscope.profile');
  fs.symlinkSync('jitscope.profile', at('soft'));
  fs.linkSync(profile, at('hard'));
  for (const command of [...readers, ['import'], ['diff', 'perf.data']]) {
    for (const [input, output] of [[profile, 'jitscope.profile'], ['soft', profile], [profile, 'soft'], [profile, 'hard']])
      assertRefused([...command, input, '-o', output], profile, { cwd });
    assertRefused([...command, '-', '-o', profile], profile, { cwd, stdio: [fs.openSync(profile), 'pipe', 'pipe'] });
  }
  for (const command of readers) assertRefused([...command, '-o', profile], profile, { cwd });
});

test('a result never replaces a recording, even one that is no input', () => {
  const { cwd, at } = scene();
  fs.copyFileSync(at('jitscope.profile'), at('other.profile'));
  for (const file of ['other.profile', 'perf.data', `jit-${PID}.dump`]) {
    const before = fs.readFileSync(at(file));
    for (const command of [['report'], ['export', '--format', 'folded']]) refuses([...command, '-o', file], /holds a recording/, { cwd });
    assert.deepEqual(fs.readFileSync(at(file)), before);
  }
});

test("-o refuses a perf.data's jitdump", () => {
  const { cwd, input, at } = scene();
  const dump = at(`jit-${PID}.dump`);
  for (const command of [['report'], ['annotate'], ['export', '--format', 'folded'], ['import'], ['diff', input]])
    assertRefused([...command, input, '-o', dump], dump, { cwd });
});

test('-o and --report refuse a file that the command names, before it runs', () => {
  const { cwd, at } = scene();
  fs.writeFileSync(at('work.sh'), 'touch ran\n');
  for (const args of [['record', '-o', 'work.sh', '--', 'sh', './work.sh'], ['count', '--report', 'work.sh', '--', 'sh', 'work.sh'],
    ['compare', '-o', 'work.sh', 'true', 'sh work.sh']])
    assertRefused(args, at('work.sh'), { cwd });
  for (const name of ['jitscope.profile', 'new'])
    refuses(['count', '-o', name, '--report', `./${name}`, '--', 'sh', 'work.sh'], /is where a profile is kept/, { cwd });
  assert.ok(!fs.existsSync(at('ran')));
});

test('a profile is private, and the one that it replaces is kept as FILE.old', () => {
  const { cwd, at } = scene(3);
  const mode = () => fs.statSync(at('jitscope.profile')).mode & 0o777;
  assert.equal(mode(), 0o600);
  assert.ok(!fs.existsSync(at('jitscope.profile.old')));
  fs.chmodSync(at('jitscope.profile'), 0o644);
  ok(['import', scene(5).input], { cwd });
  assert.equal(mode(), 0o600);
  assert.deepEqual(['jitscope.profile.old', 'jitscope.profile'].map((name) => json(['report', at(name)]).samples), [3, 5]);
  assertRefused(['import', 'jitscope.profile.old'], at('jitscope.profile.old'), { cwd });
});
