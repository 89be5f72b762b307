// Drives the pages of diff and compare in Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import test from 'node:test';

import { json, scratch } from '../../support/jitscope.js';
import { needsBrowser, sharedBrowser, writePage } from '../../support/page.js';
import { LOOP, pageScene } from '../../support/page_scene.js';

const open = sharedBrowser();
const inputs = [pageScene(), pageScene({ isVariant: true })];
const whole = writePage(['diff', ...inputs]);
const CURSOR = '[aria-selected=true]';

test('a whole diff lists the changes of share, and leads to the changed code', needsBrowser, async () => {
  const page = await open(whole);
  assert.deepEqual((await page.texts('[data-row="0"] > *')).slice(0, 4), ['80.0%', '40.0%', '−40.0', 'hot']);
  await page.press('c');
  assert.deepEqual(await page.texts('.rows .function'), ['hot']);
  await page.press('Enter');
  assert.equal(await page.text('h1'), 'hot');
  assert.match(await page.text('.sentences'), /loop.*add became imul/s);
  await page.close();
});

test('it opens on the hot change, marks its operands, and steps between changes', needsBrowser, async () => {
  const page = await open(writePage(['diff', ...inputs, '-f', 'hot']));
  assert.equal(await page.text('.position'), 'change 2 of 2');
  assert.match(await page.text(`${CURSOR} .new .text`), /^imul/);
  await page.press('p');
  await page.reload();
  assert.equal(await page.text('.position'), 'change 1 of 2');
  assert.deepEqual(await page.texts(`${CURSOR} mark.differs`), ['0x64', '0xc8']);
  await page.click('[aria-label="Next change"]');
  assert.equal(await page.tab.locator('.stepper:focus-within').count(), 1);
  await page.press('Enter');
  assert.equal(await page.text('.sides [aria-pressed=true]'), 'New');
  assert.equal(await page.text(`${CURSOR} .offset`), (LOOP + 4).toString(16));
  await page.close();
});

test('with its folds open it has the rows that JSON has', needsBrowser, async () => {
  const { rows } = json(['diff', ...inputs, '-f', 'hot']).functions[0];
  const page = await open(whole, { fragment: '#view=diff' });
  const folds = async () => (await page.texts('.fold-row')).length;
  const closed = await folds();
  await page.click('.fold-row button');
  assert.equal(await folds(), closed - 1);
  await page.press('u');
  const kinds = await page.tab.locator('.rows .row').evaluateAll((all) => all.map((row) => row.classList[0]));
  assert.deepEqual(kinds, rows.map(({ kind }) => `is-${kind}`));
  for (const side of ['base', 'new'])
    assert.deepEqual(await page.texts(`.rows .${side} .offset`), rows.filter((row) => row[side]).map((row) => row[side].offset.toString(16)));
  await page.close();
});

test('its flame graph is differential', needsBrowser, async () => {
  const page = await open(whole);
  await page.click('nav :text("Flame")');
  await page.tab.hover('.frame.grew:text-is("leaf")');
  assert.match(await page.text('.flame-details'), /20\.0% → 60\.0% \(\+40\.0 points\)/);
  await page.close();
});

test('two compilations of one profile can be compared', needsBrowser, async () => {
  const page = await open(writePage(['diff', inputs[0], '-f', 'hot', '--base-compilation', '1', '--new-compilation', '3']));
  assert.match(await page.text('.diff .heading'), /Sparkplug, compilation 1 of 3.*TurboFan, compilation 3 of 3/);
  await page.press('2', '3', '4', '5');
  await page.close();
});

test('hostile names stay text in every view', needsBrowser, async () => {
  const names = { hot: '</script><img/src=x/onerror=alert(1)><!--<script>`1`2', leaf: '\x1b[31m"\'&amp;\u202e', file: '/<b>x</b>.js' };
  const hostile = [pageScene(names), pageScene({ ...names, isVariant: true })];
  for (const args of [['report', hostile[0]], ['diff', ...hostile]]) {
    const page = await open(writePage(args));
    for (const tab of await page.texts('nav a')) {
      await page.click(`nav :text-is("${tab}")`);
      const text = await page.text('main');
      assert.equal(await page.tab.locator('img, main script').count(), 0);
      assert.ok(!text.includes('\x1b') && !text.includes('\u202e'), tab);
      if (tab !== 'Recording') assert.ok(text.includes(names.hot), tab);
      if (tab === 'Functions') assert.ok(text.includes('\\x1b[31m"\'&amp;\\u202e'));
    }
    await page.close();
  }
});

test('compare opens on its verdict, with every run drawn', needsBrowser, async () => {
  const cwd = scratch();
  const scored = (ms) => {
    const name = `./<img>${ms}.sh`;
    const text = `#!/bin/sh\ni=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; echo "took ${ms}.$(($$ % 10)) ms"\n`;
    fs.writeFileSync(path.join(cwd, name), text, { mode: 0o755 });
    return `'${name}'`;
  };
  const args = ['compare', '--runs', '4', '--warmup', '0', '--metric', 'took ([0-9.]+) ms', scored(100), scored(200)];
  const page = await open(writePage(args, { cwd }));
  assert.match(await page.text('h1'), /^Slower: /);
  assert.deepEqual(await page.texts('.facts dd'), args.slice(-2));
  const row = page.tab.locator('.measure.slower:has-text("score")');
  assert.deepEqual([await row.locator('.dot.base').count(), await row.locator('.dot.new').count()], [4, 4]);
  assert.match(await row.textContent(), /\+(98|99|100)\.\d%/);
  await page.press('2', '3', '4', '5', '6');
  await page.close();
});
