// Records a current Node, which has Maglev and other marks, tables and flags than Node 20.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json } from '../../support/jitscope.js';
import { assertJitCodeIsNamed, assertLoopIsHot, samplers, Session } from '../../support/recorder.js';
import { FOREGROUND_JIT, needs, toolsDir } from '../../support/runtimes.js';

const node = path.join(toolsDir, 'node26/bin/node');
const available = needs(fs.existsSync(node), 'Node 26');

const SCRIPT = `function hot(n) {
  let s = 0;
  for (let i = 0; i < n; i++) s = (s * 31 + i) | 0;
  return s;
}
const evaluated = eval(\`(\${hot})\`.replace('hot', 'evaluated'));
for (const call of [new Proxy(hot, {}), new Proxy(evaluated, {})])
  for (const start = process.cpuUsage(); process.cpuUsage(start).user < 400000; ) call(1e5);
console.log('done');
`;

for (const [index, [tier, flags]] of [['TurboFan', []], ['Maglev', ['--no-turbofan']]].entries()) {
  const [sampler, setup, works] = samplers[index];
  test(`${sampler}: ${tier} code has its tier, lines and call names`, { skip: available.skip || works.skip }, () => {
    const session = new Session(setup);
    const script = path.join(session.root, 'hot.js');
    fs.writeFileSync(script, SCRIPT);
    assert.equal(session.record(['-g', '--', node, FOREGROUND_JIT, ...flags, script]).stdout, 'done\n');
    assert.deepEqual(session.files(), ['jitscope.profile']);
    assertJitCodeIsNamed(session.report());
    for (const [name, file] of [['hot', script], ['evaluated', null]]) {
      const { compilation, instructions, loops } = json(['annotate', session.profile, '-f', name]);
      assert.match(compilation.tier, new RegExp(`^${tier}( OSR)?$`));
      assertLoopIsHot({ compilation, loops }, 0.97);
      const [source] = instructions.reduce((a, b) => (b.samples > a.samples ? b : a)).source;
      assert.deepEqual([source.file, source.line], [file, 3]);
      for (const call of instructions.filter((row) => row.text.startsWith('call'))) assert.match(call.target, /^(Builtin|Runtime::)/);
    }
  });
}
