// A recording outlives what the program deletes, a failed save and a mistaken command.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { json, program } from '../../support/jitscope.js';
import { Session } from '../../support/recorder.js';

const behave = program('behave');
const names = (report) => report.functions.map(({ name }) => name);

// Runs for a fixed amount of CPU time, which is ample to have `callee` inlined into `caller`.
const inliningScript = `
  function callee(x) { return x + 1; }
  function caller(n) { let sum = 0; for (let i = 0; i < n; i++) sum = callee(sum) | 0; return sum; }
  for (const end = process.cpuUsage().user + 500_000; process.cpuUsage().user < end;) caller(1e6);`;
const node = [process.execPath, '-e', inliningScript];

function assertHasInliningLog(profile) {
  const { settings, warnings } = json(['report', profile]);
  assert.ok(settings.some(({ key }) => key === 'inlining.log'), warnings.join('\n'));
}

test('a mistaken command leaves the good profile as FILE.old', () => {
  const session = new Session();
  session.record(['--', behave, 'spin']);
  const good = fs.readFileSync(session.profile);
  session.record(['--', 'sh', '-c', 'exit 1'], { status: 1 });
  assert.deepEqual(fs.readFileSync(`${session.profile}.old`), good);
  assert.equal(fs.statSync(session.profile).mode & 0o777, 0o600);
});

test('the profile is saved although the process that was preparing it has died', () => {
  const session = new Session();
  const script = `"$0" spin
    until [ "$saver" ]; do saver=$(pgrep -P $PPID jitscope-saver); done
    kill -KILL "$saver"`;
  session.record(['--', 'sh', '-c', script, behave]);
  assert.ok(names(session.report()).includes('spin_late'));
  assert.deepEqual(session.files(), ['jitscope.profile']);
});

test('a program that empties $TMPDIR is recorded, before and after', () => {
  const session = new Session();
  const script = '"$0" spin && find "$TMPDIR" -mindepth 1 -delete && "$1" && ls -A "$TMPDIR"';
  const { stdout } = session.record(['--', 'sh', '-c', script, behave, program('known_jit')]);
  assert.doesNotMatch(stdout, /jitscope/);
  for (const name of ['spin_late', 'first']) assert.ok(names(session.report()).includes(name), name);
});

test('a program that empties $TMPDIR keeps its inlining log', () => {
  const session = new Session();
  session.record(['--inlining', '--', 'sh', '-c', '"$@" && rm -rf "${TMPDIR:?}"/*', '-', ...node]);
  assertHasInliningLog(session.profile);
});

test('a runtime that starts after $TMPDIR was emptied has its names and its log', () => {
  const session = new Session();
  session.record(['--inlining', '--', 'sh', '-c', 'rm -rf "${TMPDIR:?}"/* && "$@"', '-', ...node]);
  assertHasInliningLog(session.profile);
  assert.ok(names(session.report()).includes('caller'));
});

test('a kept spool is private, and gives its inlining log to import', () => {
  const session = new Session();
  assert.equal(session.run(['record', '--inlining', '-o', '/dev/full', '--', ...node]).status, 2);
  const spool = path.join(session.tmp, session.spools()[0]);
  assert.deepEqual([spool, `${spool}/jitscope.spool`].map((file) => fs.statSync(file).mode & 0o777), [0o700, 0o600]);
  assert.equal(session.run(['import', spool]).status, 0);
  assertHasInliningLog(session.profile);
});

for (const args of [
  ['count', '-o', '/dev/full', '-f', 'no such function', '--', behave, 'spin'],
  ['compare', '--warmup', '0', '--keep', 'runs', `"${behave}" spin; rmdir runs`, 'true'],
  ['record', '-o', '/dev/full', '--', 'sh', '-c', '"$0" spin; rm -rf "${TMPDIR:?}"/*', behave],
])
  test(`${args[0]} keeps the recording when it cannot save it`, () => {
    const session = new Session();
    const { status, stderr } = session.run(args);
    assert.equal(status, 2);
    const [, spool] = /the recording is kept: save it with `jitscope import -o FILE (.*)`/.exec(stderr) ?? assert.fail(stderr);
    assert.ok(names(session.report(spool)).includes('spin_late'));
  });
