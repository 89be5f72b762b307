// A locale with a decimal comma, built for the tests since few machines have one installed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

import { scratch } from './jitscope.js';
import { needs } from './runtimes.js';

export const needsLocales = needs(fs.existsSync('/usr/share/i18n/locales/de_DE'), 'the locales package');

let variables;

/** The variables that select it. */
export function germanLocale() {
  if (variables) return variables;
  // With LOCPATH, glibc's newlocale leaks.
  variables = { LOCPATH: scratch(), LC_ALL: 'de_DE.UTF-8', ASAN_OPTIONS: 'detect_leaks=0' };
  execFileSync('localedef', ['-i', 'de_DE', '-f', 'UTF-8', `${variables.LOCPATH}/${variables.LC_ALL}`]);
  assert.equal(execFileSync('locale', ['decimal_point'], { env: { ...process.env, ...variables }, encoding: 'utf8' }), ',\n');
  return variables;
}
