// node scripts/screenshot.js PAGE.html PICTURE.png: the view that a page opens on.
import { pathToFileURL } from 'node:url';

import { launchBrowser } from './browser.js';

const [file, picture] = process.argv.slice(2);
const browser = await launchBrowser();
try {
  const tab = await browser.newPage({ viewport: { width: 1200, height: 720 }, colorScheme: 'light' });
  await tab.goto(pathToFileURL(file).href);
  await tab.waitForSelector('main[aria-busy=false]');
  await tab.screenshot({ path: picture });
} finally {
  await browser.close();
}
