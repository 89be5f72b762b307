import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import test from 'node:test';

import { buildDir, sourceDir } from '../support/jitscope.js';

test('the demo annotates the hot loop and finds the change in it', () => {
  const shown = execFileSync(path.join(sourceDir, 'scripts/demo'), {
    encoding: 'utf8',
    env: { ...process.env, JITSCOPE_BUILD: buildDir },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const [, annotation, diff] = shown.split(/\$ jitscope (?:annotate|diff) .*\n/);
  assert.match(annotation, /^checksum +TurboFan/);
  assert.match(annotation, /hot loop +9\d/);
  assert.match(diff, /^loop .*instructions/m);
  assert.match(diff, /added.* and +\w+, 0x1$/m);
});
