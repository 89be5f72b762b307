// Runs the built jitscope as a user would.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const sourceDir = fileURLToPath(new URL('../..', import.meta.url));
export const buildDir = path.resolve(process.env.JITSCOPE_BUILD ?? path.join(sourceDir, 'build/test'));
export const binary = path.join(buildDir, 'jitscope');
const corpusDir = process.env.JITSCOPE_CORPUS ?? path.join(sourceDir, '../shared/corpus');

/** Test options for a test that reads the reference corpus. */
export const needsCorpus = { skip: !fs.existsSync(corpusDir) && 'skipped: the reference corpus is absent' };

export const corpus = (...parts) => path.join(corpusDir, ...parts);
export const fixture = (...parts) => path.join(sourceDir, 'tests/fixtures', ...parts);
export const workload = (...parts) => path.join(sourceDir, 'tests/workloads', ...parts);
export const program = (name) => path.join(buildDir, 'tests/programs', name);

/** A new directory that goes away when the tests end. */
export function scratch() {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), 'jitscope-test-'));
  process.setMaxListeners(0);
  process.on('exit', () => fs.rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** Returns {status, signal, stdout, stderr}. `options` are spawnSync's; `env` adds to ours. */
export function run(args, options = {}) {
  const result = spawnSync(binary, args, {
    encoding: 'utf8',
    timeout: 180_000,
    killSignal: 'SIGKILL',
    maxBuffer: 1 << 30,
    ...options,
    env: { ...process.env, ...options.env },
  });
  assert.ifError(result.error?.code === 'EPIPE' ? null : result.error);
  assert.doesNotMatch(String(result.stderr), /Sanitizer|runtime error:/);
  return result;
}

export function ok(args, options) {
  const result = run(args, options);
  assert.equal(result.status, 0, `jitscope ${args.join(' ')}\n${result.stderr}`);
  return result;
}

export function json([command, ...args], options) {
  return JSON.parse(ok([command, '--format', 'json', ...args], options).stdout);
}

/** Asserts exit status 2, no output, and one line of error that matches. */
export function refuses(args, pattern, options) {
  const { status, stdout, stderr } = run(args, options);
  assert.equal(status, 2, stderr);
  assert.equal(stdout, '');
  assert.match(stderr, /^jitscope: [^\n]+\n$/);
  assert.match(stderr, pattern);
}

/** Records the command into a scratch directory, and returns the profile's path. */
export function record(command, env, options = []) {
  const profile = path.join(scratch(), 'run.profile');
  ok(['record', ...options, '-o', profile, '--', ...command], { env });
  return profile;
}

/** The rows of a diffed function that are changes. */
export const changes = (diffed) => diffed.rows.filter((row) => !['same', 'renamed'].includes(row.kind));

export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
