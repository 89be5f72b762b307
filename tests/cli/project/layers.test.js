import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { scratch, sourceDir } from '../../support/jitscope.js';

const include = (header) => `#include "${header}"`;
const picture = (...lines) => ['```text layers', ...lines, '```'].join('\n');
const ROWS = ['4 runtime ─▶ model', '3 view ─▶ model', '  store', '2 model', '1 base'];

const soundTree = {
  'docs/architecture.md': picture(...ROWS),
  'src/runtime/all.c': include('runtime/acme/acme.h'),
  'src/runtime/acme/acme.c': `${include('runtime/acme/acme.h')}\n${include('model/runtime.h')}\nint acme_tiers;`,
  'src/runtime/other/other.c': '',
  'src/view/report.c': `${include('view/report.h')}\n${include('model/profile.h')}`,
};

/** What the check prints for a sound tree with these files added or replaced. */
function complaints(files) {
  const root = scratch();
  for (const [name, text] of Object.entries({ ...soundTree, ...files })) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), `${text}\n`);
  }
  const { status, stdout, stderr } = spawnSync(path.join(sourceDir, 'scripts/check-layers'), [root], { encoding: 'utf8' });
  assert.equal(status, stdout ? 1 : 0, stderr);
  return stdout;
}

test('a sound tree passes, and its comments and messages may name a runtime', () => {
  assert.equal(complaints({ 'src/view/a.c': 'puts("start acme first"); // As "acme" does in acme_init.\nint acmes;' }), '');
});

const faults = [
  ['an include from a higher row', 'src/model/a.c', include('view/report.h'), /^src\/model\/a.c:1: model may not include from view/],
  ['an include from the same row', 'src/store/a.h', include('view/report.h'), /store may not include from view/],
  ['an include that the picture lacks', 'src/view/deep/a.c', include('base/containers/vec.h'), /no arrow from view to base/],
  ['an arrow that no include backs', 'docs/architecture.md', picture(...ROWS.with(3, '2 model ─▶ base')), /md:5: no include backs the arrow from model to base/],
  ['a folder that the picture lacks', 'src/new/a.c', '', /no folder new/],
  ['a relative include', 'src/model/a.c', include('../view/report.h'), /path from src/],
  ["an include from a runtime's folder", 'src/view/acme/a.c', include('runtime/acme/acme.h'), /only runtime\/all.c may/],
  ['an include between two runtimes', 'src/runtime/other/a.c', include('runtime/acme/acme.h'), /only runtime\/all.c may/],
  ['an identifier that names a runtime', 'src/view/a.c', 'f("//", is_acme_stub);', /identifier names acme/],
  ['a constant that names a runtime', 'src/view/a.c', 'int a = MAX_JVM_DEPTH;', /identifier names jvm/],
  ["a runtime's name as a string", 'src/view/a.c', 'runtime_from_name("acme");', /"acme" names a runtime/],
  ["a comparison of a runtime's name", 'src/view/a.c', 'if (!strcmp(id->runtime->name, wanted))', /compares the name/],
  ["a runtime's name in the page", 'web/a.js', "const isAcme = runtime === 'acme';", /"acme" names a runtime.*\n.*identifier names acme/],
];
for (const [fault, file, text, message] of faults)
  test(`the check refuses ${fault}`, () => assert.match(complaints({ [file]: text }), message));
