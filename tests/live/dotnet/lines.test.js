// C# lines from PDBs, and the methods that the JIT inlined.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { isInspected, pidOf } from '../../support/inspection.js';
import { json, ok, scratch, workload } from '../../support/jitscope.js';
import { background, hasWorked, Session } from '../../support/recorder.js';
import { dotnet, dotnetCommand, dotnetEnvironment, needsDotnet } from '../../support/runtimes.js';

const OPTIMISED = { DOTNET_TieredCompilation: '0' };
// The loops keep their patchpoints, which never fire.
const FIRST_TIER = { DOTNET_TC_CallCounting: '0', DOTNET_TC_OnStackReplacement_InitialCounter: '7fffffff' };

function marked(file, mark) {
  const lines = fs.readFileSync(workload('lines-cs', file), 'utf8').split('\n');
  return `${file}:${lines.findIndex((line) => line.endsWith(`// ${mark}`)) + 1}`;
}

const plain = marked('Program.cs', 'plain');
const inlined = marked('Mixer.cs', 'inlined');
const callsMiddle = marked('Program.cs', 'calls Middle');

async function recordLines(command, env) {
  const session = new Session();
  const job = session.start(['--', ...command], { env: { ...dotnetEnvironment, ...env } });
  try {
    await isInspected(job.child.pid, await pidOf(job));
  } finally {
    job.child.stdin.end();
  }
  assert.equal(await job.ended, 0, job.stderr);
  assert.doesNotMatch(job.stderr, /crashed/);
  return { profile: session.profile };
}

/** Attaches once the program has printed that, so that its start uses none of the inspector's budget. */
async function attachTo(command, ready) {
  const target = background(command, { env: { ...process.env, ...dotnetEnvironment, ...OPTIMISED } });
  const session = new Session();
  try {
    const pid = await pidOf(target);
    await target.says(ready);
    await hasWorked(pid, 0.1);
    const job = session.start(['-p', String(pid)]);
    await isInspected(job.child.pid, pid).finally(() => job.child.kill('SIGINT'));
    await job.ended;
  } finally {
    target.child.stdin.end();
    await target.ended;
  }
  return { profile: session.profile, stdout: target.stdout };
}

const annotate = (profile, name, ...more) => ['annotate', profile, '-f', name, '--compilation', '1', ...more];
const place = ({ file, line }) => file && `${path.basename(file)}:${line}`;
const chainOf = (row) => row.source.map((frame) => [frame.function, place(frame)]);

/** The frames of a method's divisions, which are all written on one line. */
function chainOfDivisions(profile, name) {
  const chains = json(annotate(profile, name)).instructions.filter((row) => /^u?div /.test(row.text)).map(chainOf);
  assert.equal(chains.length, 8);
  for (const chain of chains) assert.deepEqual(chain, chains[0]);
  return chains[0];
}

/** The code without its numbers, some of which are addresses. */
const shapeOf = (profile, name) => json(annotate(profile, name)).instructions.map((row) => `${row.offset} ${row.text.replace(/0x[\da-f]{6,}/g, '')}`);

for (const major of [8, 10]) {
  const needs = needsDotnet(major);
  // One version reads a .pdb file, and the other an embedded one.
  const command = () => dotnetCommand('lines-cs', major, major === 8 ? 'BASE' : 'EMBEDDED');

  test(`.NET ${major}: the hot line is right, also in an inlined method`, needs, async () => {
    const { profile } = await recordLines(command(), OPTIMISED);
    const hottest = json(['report', profile, '--by', 'line']).functions.slice(0, 2);
    assert.deepEqual(hottest.map((row) => path.basename(row.name)).sort(), [inlined, plain]);
    assert.deepEqual(chainOfDivisions(profile, 'Lines::Plain'), [['Lines::Plain', plain]]);
    assert.deepEqual(chainOfDivisions(profile, 'Lines::Outer'), [
      ['Mixer::Divide', inlined],
      ['Lines::Middle', marked('Program.cs', 'calls Divide')],
      ['Lines::Outer', callsMiddle],
    ]);
    // The project was built in a folder that has gone, so only the PDB's checksum ties it to these files.
    assert.match(ok([...annotate(profile, 'Lines::Outer', '--source'), '--source-dir', workload('lines-cs')]).stdout, /\/\/ inlined$/m);
    const edited = scratch();
    fs.writeFileSync(path.join(edited, 'Mixer.cs'), `${fs.readFileSync(workload('lines-cs', 'Mixer.cs'))}\n`);
    assert.doesNotMatch(ok([...annotate(profile, 'Lines::Outer', '--source'), '--source-dir', edited]).stdout, /\/\/ inlined/);

    const without = await recordLines(command(), { ...OPTIMISED, DOTNET_RichDebugInfo: '0' });
    for (const name of ['Lines::Plain', 'Lines::Outer']) assert.deepEqual(shapeOf(profile, name), shapeOf(without.profile, name));
  });

  test(`.NET ${major}: unoptimised code has lines`, needs, async () => {
    const { profile } = await recordLines(command(), FIRST_TIER);
    assert.deepEqual(chainOfDivisions(profile, 'Lines::Plain'), [['Lines::Plain', plain]]);
    assert.deepEqual(chainOfDivisions(profile, 'Mixer::Divide'), [['Mixer::Divide', inlined]]);
  });

  test(`.NET ${major}: precompiled code has the lines that the runtime's stack traces give`, needs, async () => {
    const sdks = path.join(path.dirname(dotnet(major)), 'sdk');
    const { profile, stdout } = await attachTo([...command(), path.join(sdks, fs.readdirSync(sdks)[0])], /(offset .*\n){3}/);
    const { compilation, instructions } = json(annotate(profile, 'ObjectModel.TestCase::.ctor'));
    assert.equal(compilation.tier, 'PreJIT');
    const told = [...stdout.matchAll(/offset (\d+) is (.*)/g)];
    assert.equal(new Set(told.map((match) => match[2])).size, 3);
    for (const [, offset, line] of told) assert.equal(place(instructions.findLast((row) => row.offset < offset).source[0]), line);
  });

  test(`.NET ${major}: -p gives lines, and says that inlining is unknown`, needs, async () => {
    const { profile } = await attachTo(command(), /running/);
    assert.deepEqual(chainOfDivisions(profile, 'Lines::Plain'), [[null, plain]]);
    assert.deepEqual(chainOfDivisions(profile, 'Lines::Outer'), [[null, callsMiddle]]);
    assert.match(ok(['report', profile, '--by', 'source']).stdout, /For [5-9]\d\.\d% of the run it is unknown what was inlined|For 100/);
  });
}

test('a PDB past the limit on size is named in a warning', needsDotnet(8), async () => {
  const [host, assembly] = dotnetCommand('lines-cs', 8);
  const copy = scratch();
  fs.cpSync(path.dirname(assembly), copy, { recursive: true });
  // The assembly also says where the compiler wrote its PDB, so that copy must not match.
  const [pdb, code] = ['bench.pdb', 'bench.dll'].map((name) => path.join(copy, name));
  const bytes = fs.readFileSync(code);
  bytes[bytes.indexOf('RSDS') + 4] ^= 1;
  fs.writeFileSync(code, bytes);
  fs.truncateSync(pdb, 513 << 20);
  const { profile } = await recordLines([host, code], OPTIMISED);
  assert.match(ok(['report', profile]).stderr, /bench\.pdb is over the limit of 512 MiB/);
});

test('a PDB from another build is not used', needsDotnet(8), async () => {
  const [host, assembly] = dotnetCommand('lines-cs', 8);
  const copy = scratch();
  fs.cpSync(path.dirname(assembly), copy, { recursive: true });
  const pdb = fs.readFileSync(path.join(copy, 'bench.pdb'));
  // A stream's offset and size precede its name, and this stream begins with the id.
  pdb[pdb.readUInt32LE(pdb.indexOf('#Pdb') - 8)] ^= 1;
  fs.writeFileSync(path.join(copy, 'bench.pdb'), pdb);
  const { profile } = await recordLines([host, path.join(copy, 'bench.dll')], OPTIMISED);
  assert.deepEqual(chainOfDivisions(profile, 'Lines::Plain'), [['Lines::Plain', null]]);
});
