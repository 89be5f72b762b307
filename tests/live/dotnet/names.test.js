// What .NET says of its code: references, calls, roles, and the one-word edits that they show.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import test from 'node:test';

import { isInspected, pidOf } from '../../support/inspection.js';
import { assertNamesEdits, assertNoChange } from '../../support/edits.js';
import { compareWithListings, cscCommand } from '../../support/jit_disasm.js';
import { json, ok, scratch, sum, workload } from '../../support/jitscope.js';
import { background, Session } from '../../support/recorder.js';
import { dotnet, dotnetEnvironment, needsAll, needsDotnet, needsX86 } from '../../support/runtimes.js';

const SECRET = 'correct-horse-battery';
// Each method is compiled once, optimised, at its first call.
const environment = { ...dotnetEnvironment, DOTNET_TieredCompilation: '0', WORDS_SECRET: SECRET };
// No method is hot, so the inspector's budget must not go to the runtime's start.
const onlyWords = { JITSCOPE_SAVE_SYMBOL: '[words]' };

// The smallest methods take one sample in 300, and each must get one to be inspected.
const RATE = '9999';
const builds = scratch();

/** Runs the compiler alone, which takes a fraction of the time of `dotnet build`. */
function wordsCommand(major, define) {
  const stem = `${builds}/${define}${major}/words`;
  if (!fs.existsSync(`${stem}.dll`)) {
    fs.mkdirSync(`${builds}/${define}${major}`);
    const [command, ...args] = cscCommand(major, [workload('names-cs', 'Program.cs')], `${stem}.dll`, [`-define:${define}`]);
    execFileSync(command, args, { encoding: 'utf8', env: { ...process.env, ...dotnetEnvironment } });
    const framework = { name: 'Microsoft.NETCore.App', version: `${major}.0.0` };
    fs.writeFileSync(`${stem}.runtimeconfig.json`, JSON.stringify({ runtimeOptions: { framework } }));
  }
  return [dotnet(major), `${stem}.dll`];
}

async function recordWords(major, define, env = {}) {
  const session = new Session();
  const job = session.start(['-F', RATE, '--', ...wordsCommand(major, define)], { env: { ...environment, ...onlyWords, ...env } });
  try {
    await isInspected(job.child.pid, await pidOf(job));
  } finally {
    job.child.stdin.end();
  }
  assert.equal(await job.ended, 0, job.stderr);
  assert.doesNotMatch(job.stderr, /crashed/);
  return session.profile;
}

function codeOf(profile, name) {
  const { compilation, instructions } = json(['annotate', profile, '-f', name, '--compilation', '1']);
  assert.ok(compilation.inspected, `${name} was not inspected`);
  return instructions;
}

const referencesOf = (code) => [...new Set(code.flatMap((row) => row.references.map(({ kind, name }) => `${kind} ${name}`)))];
const targetsOf = (code) => code.map((row) => row.target).filter(Boolean);

// By method: what the base refers to or calls, and what the edited program does.
const words = {
  Class: ['class Circle', 'class Square'],
  String: ['string greeting', 'string farewell'],
  Static: ['static Words::Apples', 'static Words::Pears'],
  GenericStatic: ['static PerType`1[System.Int64]::Count', 'static PerType`1[System.Double]::Count'],
  Table: ['string abcdefgh', 'string abcdefgz'],
  Throw: ['Words::ThrowA', 'Words::ThrowB'],
  Interface: ['IShape::Sides', 'IShape::Corners'],
  Virtual: ['Shape::Area', 'Shape::Girth'],
  Field: ['field Circle::Radius', 'field Circle::Weight'],
  ThreadNumber: ['static Mine::Count', 'static Yours::Count'],
  ThreadObject: ['static Mine::Last', 'static Yours::Last'],
  'Shared[System.__Canon]': ['class Box`1[!!0]', 'class Bag`1[!!0]'],
};

function assertWords(profile, side) {
  for (const [method, expected] of Object.entries(words)) {
    const code = codeOf(profile, `Words::${method}`);
    const found = [...referencesOf(code), ...targetsOf(code)];
    assert.ok(found.includes(expected[side]) && !found.includes(expected[1 - side]), `${method}: ${found}`);
  }
  assert.deepEqual(referencesOf(codeOf(profile, 'Words::Constant')), []);
  assert.deepEqual(targetsOf(codeOf(profile, 'Words::Delegate')), ['System.Func`2[System.Int32,System.Int32]::Invoke']);
}

const baseProfiles = {};

for (const major of [8, 10]) {
  test(`.NET ${major}: code is shown in the program's words`, needsDotnet(major), async (t) => {
    const file = `${scratch()}/listings.txt`;
    const profile = await recordWords(major, 'BASE', { DOTNET_JitDisasm: 'Words:*', DOTNET_JitStdOutFile: file });
    baseProfiles[major] = profile;

    await t.test('classes, literals, statics and callees', () => assertWords(profile, 0));

    await t.test('a string that the program made is named by its field, and its text is not kept', () => {
      assert.ok(referencesOf(codeOf(profile, 'Words::Folded')).includes('static Words::Secret'));
      assert.ok(!ok(['annotate', profile, '-f', 'Words::Folded', '--format', 'json']).stdout.includes(SECRET));
      for (const encoding of ['utf8', 'utf16le']) assert.ok(!fs.readFileSync(profile).includes(SECRET, 0, encoding));
    });

    await t.test('instantiations of a method stay apart', () => {
      for (const type of ['System.Int32', 'System.Double'])
        assert.ok(referencesOf(codeOf(profile, `Words::Generic[${type}]`)).includes(`class ${type}`));
    });

    await t.test('checks have roles and reasons, and code that never ran has names', () => {
      const code = codeOf(profile, 'Words::Checks');
      const guards = code.filter((row) => row.guard_reason).map((row) => `${row.role} ${row.guard_reason}`);
      for (const guard of ['bounds-check CORINFO_HELP_RNGCHKFAIL', 'overflow-check CORINFO_HELP_OVERFLOW', 'null System.ArgumentException'])
        assert.ok(guards.includes(guard), `${guard} in ${guards}`);
      assert.equal(code.find((row) => row.target === 'CORINFO_HELP_NEWSFAST').role, 'allocation');
      assert.equal(code.find((row) => /WriteBarrier/.test(row.target)).role, 'write-barrier');
      assert.ok(referencesOf(code).includes('string never made'));
      assert.ok(codeOf(profile, 'Words::Class').some((row) => referencesOf([row]).includes('class Circle')));
    });

    await t.test('a field is named where its class is certain, and only there', () => {
      const fieldsOf = (method) => referencesOf(codeOf(profile, `Words::${method}`)).filter((name) => name.startsWith('field ')).sort();
      assert.deepEqual(fieldsOf('Field'), ['field Circle::Next', 'field Circle::Radius']);
      assert.deepEqual(fieldsOf('Checked'), ['field Circle::Centre', 'field Point::Y', 'field Shape::Id']);
      assert.deepEqual(fieldsOf('Returned'), []);
    });

    await t.test("the collector's nameless functions are known without stacks", needsX86, () => {
      assert.ok(json(['report', profile]).functions.some(({ name, samples }) => /^libcoreclr\.so!sub_\w+ in the GC$/.test(name) && samples));
    });

    await t.test('a helper in the stripped runtime is a named function', () => {
      assert.ok(json(['report', profile]).functions.some(({ name, samples }) => name === 'CORINFO_HELP_NEWSFAST' && samples));
    });

    await t.test('every call in precompiled code has a name', async () => {
      const precompiled = await recordWords(major, 'BASE', { JITSCOPE_SAVE_SYMBOL: 'StringBuilder::' });
      const { compilation, instructions } = json(['annotate', precompiled, '-f', 'System.Text.StringBuilder::set_Length']);
      assert.equal(compilation.tier, 'PreJIT');
      assert.deepEqual(instructions.filter((row) => /^(call|blr?) /.test(row.text) && !row.target), []);
      assert.ok(targetsOf(instructions).includes('System.Text.StringBuilder::Append'));
      assert.ok(referencesOf(instructions).includes('field System.Text.StringBuilder::m_ChunkLength'));
    });

    await t.test("calls are named as in the JIT's own listings", needsX86, () => {
      const { kinds, missed, wrong } = compareWithListings({ profile, file });
      assert.deepEqual({ missed, wrong }, { missed: [], wrong: [] });
      assert.deepEqual(Object.keys(kinds).sort(), ['delegate', 'direct', 'helper', 'interface', 'virtual']);
      assert.ok(sum(Object.values(kinds), ({ named }) => named) >= 12);
    });

    await t.test('the edited program has the other words, and diff names each edit', async () => {
      const edited = await recordWords(major, 'EDITED');
      assertWords(edited, 1);
      const pairs = Object.entries(words).map(([method, pair]) => [`Words::${method}`, [pair.map((word) => word.split(' ').at(-1))]]);
      const constant = process.arch === 'x64' ? { 'Words::Constant': [['0x123456789000', '0x123456789100']] } : {};
      assertNamesEdits(profile, edited, { ...Object.fromEntries(pairs), ...constant });
    });

    await t.test('diff finds no change between two runs', async () => {
      const again = await recordWords(major, 'BASE', { WORDS_DETOUR: '1' });
      assertNoChange(profile, again, 'Shelf`1[System.__Canon]::Slot');
      for (const method of [...Object.keys(words), 'Constant', 'Folded', 'Checks', 'Generic[System.Int32]', 'Generic[System.Double]'])
        assertNoChange(profile, again, `Words::${method}`);
    });
  });

  test(`.NET ${major}: -p gives names too`, needsDotnet(major), async () => {
    const session = new Session();
    const program = background(wordsCommand(major, 'BASE'), { env: { ...process.env, ...environment, TMPDIR: scratch() } });
    try {
      const pid = await pidOf(program);
      const recorder = session.start(['-F', RATE, '-p', String(pid)], { env: onlyWords });
      await isInspected(recorder.child.pid, pid).finally(() => recorder.child.kill('SIGINT'));
      assert.equal(await recorder.ended, 0, recorder.stderr);
    } finally {
      program.child.stdin.end();
      await program.ended;
    }
    assertWords(session.profile, 0);
  });
}

test('a helper keeps its name from .NET 8 to .NET 10', needsAll(needsDotnet(8), needsDotnet(10)), () => {
  for (const major of [8, 10]) {
    const targets = targetsOf(codeOf(baseProfiles[major], 'Words::Helpers'));
    const byJitName = ['NEW_MDARR', 'NEWARR_1_PTR', 'STRCNS'].map((name) => `CORINFO_HELP_${name}`);
    for (const helper of [...byJitName, 'System.Runtime.CompilerServices.CastHelpers::StelemRef', 'System.SpanHelpers::Memmove'])
      assert.ok(targets.includes(helper), `${helper} in ${targets}`);
  }
  const [{ findings }] = json(['diff', baseProfiles[8], baseProfiles[10], '-f', 'Words::Helpers']).functions;
  assert.doesNotMatch(findings.join('\n'), /another callee|became/);
});
