// Drives pages in the Chromium on PATH.
import assert from 'node:assert/strict';
import path from 'node:path';
import { after } from 'node:test';
import { pathToFileURL } from 'node:url';

import { launchBrowser } from '../../scripts/browser.js';
import { ok, scratch } from './jitscope.js';
import { needsProgram } from './runtimes.js';

export const needsBrowser = needsProgram('chromium');

/** Runs a command with HTML output, and returns the file. */
export function writePage([command, ...args], options) {
  const file = path.join(scratch(), 'page.html');
  ok([command, '-o', file, ...args], options);
  return file;
}

/** A page in a laptop's window. Each action waits until the page has drawn its result. */
export class OpenPage {
  static async open(browser, file, { fragment = '', ...settings } = {}) {
    const self = new OpenPage();
    self.tab = await browser.newPage({ viewport: { width: 1280, height: 760 }, ...settings });
    self.tab.setDefaultTimeout(60_000);
    self.url = pathToFileURL(file).href;
    self.faults = [];
    self.tab.on('console', (message) => self.faults.push(`console: ${message.text()}`));
    self.tab.on('pageerror', (error) => self.faults.push(`error: ${error.stack}`));
    self.tab.on('dialog', (dialog) => self.faults.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    self.tab.on('request', (request) => request.url().split('#')[0] === self.url || self.faults.push(`request: ${request.url()}`));
    await self.tab.goto(self.url + fragment);
    await self.drawn();
    return self;
  }

  async drawn() {
    await this.tab.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))));
    await this.tab.waitForFunction(() => document.querySelector('main[aria-busy=false], .failure'));
    assert.deepEqual(this.faults, []);
  }

  async press(...keys) {
    for (const key of keys) {
      await this.tab.keyboard.press(key);
      await this.drawn();
    }
  }

  async click(selector) {
    await this.tab.locator(selector).first().click();
    await this.drawn();
  }

  async search(text) {
    await this.tab.locator('input').fill(text);
    await this.press('Enter');
  }

  async reload() {
    await this.tab.reload();
    await this.drawn();
  }

  texts(selector) {
    return this.tab.locator(selector).allTextContents();
  }

  async text(selector) {
    return (await this.texts(selector)).join('\n');
  }

  async close() {
    await this.drawn();
    await this.tab.close();
  }
}

/** Returns `open(file, settings)`, for a browser that lives as long as the test file. */
export function sharedBrowser() {
  let browser;
  after(async () => (await browser)?.close());
  return async (file, settings) => OpenPage.open(await (browser ??= launchBrowser()), file, settings);
}
