// The jitdump that the preloaded library writes from V8's code events, on each Node that we have.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json } from '../../support/jitscope.js';
import { assertJitCodeIsNamed, Session } from '../../support/recorder.js';
import { FOREGROUND_JIT, needs, toolsDir } from '../../support/runtimes.js';

const SCRIPTS = {
  'stép 😀.js': '\n\n\n\n\n\n\n\nexports.step = (s, i) =>\n  (s * 31 + i) | 0;',
  'caller.js': `const { step } = require('./stép 😀.js');
    function hot(n) {
      let s = 0;
      for (let i = 0; i < n; i++)
        s = step(s, i);
      return s;
    }
    const call = new Proxy(hot, {});
    for (const start = process.cpuUsage(); process.cpuUsage(start).user < 200_000; ) call(1e4);`,
  // The module exports f(n), which counts n down to 0.
  'kinds.js': `const bytes = Buffer.from('0061736d0100000001050160017f0003020100070501016600000a10010e000340200041016b22000d000b0b', 'hex');
    const { f } = new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports;
    const spend = (work) => { for (const start = process.cpuUsage(); process.cpuUsage(start).user < 60_000; ) work(); };
    spend(() => f(1e6));
    const hay = 'ne'.repeat(1e5);
    spend(() => /ne+[d-f]le/.test(hay));
    spend(function last() { for (let i = 0; i < 1e6; i++); });
    process.kill(process.pid, 'SIGKILL');`,
  'moving.js': `function hot(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) & 0xffff; return s; }
    for (let i = 0; i < 4; i++) { gc(); hot(3e6); }`,
  'namesakes.js': `const bodies = ['(s * 31 + i) | 0', 's + Math.sqrt(i) / 3 + 1'];
    const calls = bodies.map((step) => new Function('n', \`let s = 0; for (let i = 0; i < n; i++) s = \${step}; return s;\`));
    for (const call of calls) call(1);
    for (const call of calls.map((f) => new Proxy(f, {})))
      for (const start = process.cpuUsage(); process.cpuUsage(start).user < 150_000; ) call(1e4);`,
  'survivor.js': `const fs = require('fs');
    const ours = () => fs.readdirSync('/proc/self/fd').filter((fd) => {
      try { return /jit-\\d+\\.dump|v8\\.log|trace-\\d+/.test(fs.readlinkSync('/proc/self/fd/' + fd)); } catch { return false; }
    });
    console.log(ours().length > 1 ? 'writing' : 'not writing');
    let made = 0;
    const timer = setInterval(() => {
      new Function('return ' + made++)();
      if (!ours().length || made > 3000) { clearInterval(timer); console.log(ours().length, 'left'); }
    }, 20);`,
};

function sessionWithScripts() {
  const session = new Session();
  for (const [name, text] of Object.entries(SCRIPTS)) fs.writeFileSync(path.join(session.root, name), text);
  return session;
}

const ONLY_SPARKPLUG = ['--always-sparkplug', '--max-optimized-bytecode-size=0', '--no-maglev'];

for (const [name, node, permission] of [
  ['Node', process.execPath, '--experimental-permission'],
  ['Node 26', path.join(toolsDir, 'node26/bin/node'), '--permission'],
]) {
  const available = needs(fs.existsSync(node), name);

  test(`${name}: code caches, snapshots and the program's view of its options are as without us`, available, () => {
    const session = sessionWithScripts();
    const run = (...args) => execFileSync(node, args, { cwd: session.root, encoding: 'utf8' });
    const [cache, blob] = ['cache.bin', 'snapshot.blob'].map((file) => path.join(session.root, file));
    run('-e', 'fs.writeFileSync("cache.bin", new vm.Script("1 + 1").createCachedData())');
    const look = `[new vm.Script("1 + 1", { cachedData: fs.readFileSync(${JSON.stringify(cache)}) }).cachedDataRejected,
      v8.cachedDataVersionTag(), process.env.NODE_OPTIONS, process.execArgv.length, Object.keys(require.cache)]`;
    assert.match(run('-p', look), /false/);
    assert.equal(session.record(['--', node, '-p', look]).stdout, run('-p', look));

    fs.writeFileSync(path.join(session.root, 'entry.js'), `require('v8').startupSnapshot.setDeserializeMainFunction(function saved() {
      for (const start = process.cpuUsage(); process.cpuUsage(start).user < 50_000; ) for (let i = 0; i < 1e6; i++);
      console.log('restored');
    });`);
    run('--snapshot-blob', blob, '--build-snapshot', 'entry.js');
    assert.equal(session.record(['--', node, '--snapshot-blob', blob]).stdout, 'restored\n');
    assert.ok(session.samplesOf('saved') > 0);
  });

  test(`${name}: with addons and files forbidden, an inlined line has its own file`, available, () => {
    const session = sessionWithScripts();
    session.record(['--', node, FOREGROUND_JIT, '--no-addons', permission, `--allow-fs-read=${session.root}`, '../caller.js']);
    const { instructions } = json(['annotate', session.profile, '-f', 'hot']);
    const places = new Set(instructions.flatMap(({ source }) => source?.slice(0, 1) ?? []).map(({ file, line }) => `${path.basename(file)}:${line}`));
    assert.ok(places.has('stép 😀.js:10') && places.has('caller.js:4'), [...places].join());
    for (const place of places) assert.match(place, /^(stép 😀\.js:(9|10)|caller\.js:[2-7])$/);
  });

  test(`${name}: Sparkplug's lines follow its machine code, not its bytecode`, available, () => {
    const session = sessionWithScripts();
    session.record(['--', node, ...ONLY_SPARKPLUG, '../caller.js']);
    const { compilation, instructions } = json(['annotate', session.profile, '-f', 'hot']);
    assert.equal(compilation.tier, 'Sparkplug');
    const linesOfCalls = (callee) => instructions.filter(({ target }) => callee.test(target)).map(({ source }) => source[0].line);
    assert.deepEqual(linesOfCalls(/[:_]Call_Receiver/), [5]);
    assert.deepEqual(linesOfCalls(/[:_]Increment/), [4]);
  });

  test(`${name}: WebAssembly, a regular expression and the last function before a kill are there`, available, async () => {
    const session = sessionWithScripts();
    await session.start(['--', node, FOREGROUND_JIT, '../kinds.js']).ended;
    for (const part of ['wasm-function[0]', 'ne+[d-f]le', 'last']) {
      const { compilation, loops } = json(['annotate', session.profile, '-f', part]);
      assert.ok(compilation.samples > 0 && loops.length > 0, part);
    }
  });

  test(`${name}: code that the collector moves keeps its samples and its calls' names`, available, () => {
    const session = sessionWithScripts();
    session.record(['--', node, ...ONLY_SPARKPLUG, '--expose-gc', '--compact-on-every-full-gc', '../moving.js']);
    assertJitCodeIsNamed(session.report());
    const { compilation, instructions } = json(['annotate', session.profile, '-f', 'hot']);
    assert.equal(compilation.tier, 'Sparkplug');
    assert.equal(compilation.samples, instructions.reduce((sum, { samples }) => sum + samples, 0));
    assert.ok(instructions.some(({ target }) => /Increment_Baseline/.test(target)));
  });

  test(`${name}: two bodies of one name each keep their own bytecode and compilations`, available, () => {
    const session = sessionWithScripts();
    session.record(['--', node, FOREGROUND_JIT, '../namesakes.js']);
    const bodies = session.report().functions.filter(({ compilations }) => / :1:20$/.test(compilations[0].symbol));
    assert.equal(bodies.length, 2);
    for (const { compilations } of bodies) {
      assert.equal(compilations.filter(({ tier }) => tier === 'Ignition').length, 1);
      assert.ok(compilations.length > 1);
    }
  });

  test(`${name}: a process that outlives the recording lets go of the dump and the logs`, available, async () => {
    const session = sessionWithScripts();
    const job = session.start(['--inlining', '--', 'sh', '-c', '"$0" ../survivor.js & read go', node]);
    await job.says(/writing/);
    job.child.stdin.end('\n');
    await job.ended;
    assert.equal(job.stdout, 'writing\n0 left\n');
  });
}
