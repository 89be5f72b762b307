#!/usr/bin/env node
// How large and how quick are the pages of a Node program with 20,000 hot functions?
//   bench/page.js [BUILD_DIRECTORY]
// Exits with 1 if a page has 10 MB or more.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

import { launchBrowser } from '../scripts/browser.js';
import { run, temporaryDirectory } from './measure.js';

/** @typedef {import('playwright-core').Page} Tab */

const MAX_BYTES = 10e6;
const RECORDED_SECONDS = '15';

const jitscope = path.resolve(process.argv[2] ?? 'build/test', 'jitscope');
const place = { cwd: temporaryDirectory() };

/** @param {() => unknown} work */
async function milliseconds(work) {
  const started = performance.now();
  await work();
  return Math.round(performance.now() - started);
}

/**
 * Waits for two frames, so that the result has been painted.
 * @param {Tab} tab
 */
async function painted(tab) {
  const frame = 'new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))';
  await tab.evaluate(frame);
  await tab.waitForSelector('main[aria-busy=false]');
  await tab.evaluate(frame);
}

/**
 * Sorts, goes to the end, types a search and visits every tab. Returns the slowest key.
 * @param {Tab} tab
 */
async function slowestKey(tab) {
  const tabs = (await tab.locator('nav a').allTextContents()).map((_, index) => String(index + 1));
  let slowest = 0;
  for (const key of ['s', 's', 's', 's', 'End', '/', 'f', '1', 'Enter', ...tabs]) {
    slowest = Math.max(slowest, await milliseconds(async () => {
      await tab.keyboard.press(key);
      await painted(tab);
    }));
  }
  return slowest;
}

const generator = fileURLToPath(new URL('../tests/workloads/js/many-functions.js', import.meta.url));
fs.writeFileSync(path.join(place.cwd, 'big.js'), run(['node', generator], place));
for (const name of ['base', 'new']) run([jitscope, 'record', '-g', '-o', name, '--', 'node', 'big.js', RECORDED_SECONDS], place);
const { functions } = JSON.parse(run([jitscope, 'report', 'base', '--format', 'json'], place));

console.log(`${functions.length} functions\n\n| page | size | to write | to open | slowest key |\n| --- | ---: | ---: | ---: | ---: |`);
const browser = await launchBrowser();
for (const args of [['report', 'base'], ['diff', 'base', 'new']]) {
  const file = path.join(place.cwd, `${args[0]}.html`);
  const writing = await milliseconds(() => run([jitscope, ...args, '-o', file], place));
  const { size } = fs.statSync(file);
  const tab = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  const opening = await milliseconds(async () => {
    await tab.goto(pathToFileURL(file).href);
    await painted(tab);
  });
  console.log(`| \`${args[0]}\` | ${(size / 1e6).toFixed(1)} MB | ${writing} ms | ${opening} ms | ${await slowestKey(tab)} ms |`);
  await tab.close();
  if (size >= MAX_BYTES) process.exitCode = 1;
}
await browser.close();
