#!/usr/bin/env node
// How large and how quick are the pages of a Node program with 20,000 hot functions?
//   bench/page.js [BUILD_DIRECTORY]
// Exits with 1 if a page has 10 MB or more.
import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

import { launchBrowser } from '../scripts/browser.js';
import { measure, run, temporaryDirectory } from './measure.js';

/** @typedef {import('playwright-core').Page} Tab */

const MAX_BYTES = 10e6;
const RECORDED_SECONDS = '40';

const jitscope = path.resolve(process.argv[2] ?? 'build/test', 'jitscope');
const place = { cwd: temporaryDirectory() };

/**
 * Returns a function that tells how much CPU time the page's thread takes over some work. Unlike
 * time by the clock, that leaves out the driver and most of the machine's other load.
 * @param {Tab} tab
 */
async function threadTimer(tab) {
  const session = await tab.context().newCDPSession(tab);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const used = async () => (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'ThreadTime')?.value ?? NaN;
  return async (/** @type {() => Promise<unknown>} */ work) => {
    const before = await used();
    await work();
    await painted(tab);
    return Math.round(1000 * ((await used()) - before));
  };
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
  const time = await threadTimer(tab);
  let slowest = 0;
  for (const key of ['s', 's', 's', 's', 'End', '/', 'f', '1', 'Enter', ...tabs])
    slowest = Math.max(slowest, await time(() => tab.keyboard.press(key)));
  return slowest;
}

const generator = fileURLToPath(new URL('../tests/workloads/js/many-functions.js', import.meta.url));
fs.writeFileSync(path.join(place.cwd, 'big.js'), run(['node', generator], place));
for (const name of ['base', 'new']) run([jitscope, 'record', '-g', '-o', name, '--', 'node', 'big.js', RECORDED_SECONDS], place);
const { functions } = JSON.parse(run([jitscope, 'report', 'base', '--format', 'json'], place));

console.log(`${functions.length} functions\n\n| page | size | to write | to open | slowest key |\n| --- | ---: | ---: | ---: | ---: |`);
const blank = path.join(place.cwd, 'blank.html');
fs.writeFileSync(blank, '');
const browser = await launchBrowser();
for (const args of [['report', 'base'], ['diff', 'base', 'new']]) {
  const file = path.join(place.cwd, `${args[0]}.html`);
  const writing = measure([jitscope, ...args, '-o', file], place).cpu;
  const { size } = fs.statSync(file);
  const tab = await browser.newPage({ viewport: { width: 1280, height: 760 } });
  // Any file first, so that the page loads into the process that is being timed.
  await tab.goto(pathToFileURL(blank).href);
  const opening = await (await threadTimer(tab))(() => tab.goto(pathToFileURL(file).href));
  console.log(`| \`${args[0]}\` | ${(size / 1e6).toFixed(1)} MB | ${writing.toFixed(1)} s | ${opening} ms | ${await slowestKey(tab)} ms |`);
  await tab.close();
  if (size >= MAX_BYTES) process.exitCode = 1;
}
await browser.close();
