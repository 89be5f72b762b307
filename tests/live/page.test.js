// Records real Node, and reads its pages in Chromium.
import assert from 'node:assert/strict';
import test from 'node:test';

import { json, ok, scratch, workload } from '../support/jitscope.js';
import { needsBrowser, sharedBrowser, writePage } from '../support/page.js';

const open = sharedBrowser();

test('a deoptimised function shows its source, its compilations and why each ended', needsBrowser, async () => {
  const cwd = scratch();
  ok(['record', '-g', '--inlining', '--', process.execPath, workload('js/recompile.js'), '0.2'], { cwd });
  const { compilation } = json(['annotate', '-f', 'hot'], { cwd });
  const page = await open(writePage(['inlining'], { cwd }), { fragment: '#view=functions&search=hot+recompile.js' });
  await page.press('Enter');
  assert.equal(await page.text('.stepper .position'), `${compilation.index} of ${compilation.of}`);
  assert.match(await page.text('.source-row'), /a\[i\]\.x \* 3/);
  await page.click('nav :text("Timeline")');
  await page.search('hot recompile.js');
  assert.equal((await page.texts('.lane')).length, compilation.of);
  assert.match(await page.text('.ending'), /deoptimised: wrong map at recompile\.js:4/);
  await page.click('nav :text("Deoptimised")');
  assert.match(await page.text('.history'), /hot.*wrong map/);
  await page.close();
});
