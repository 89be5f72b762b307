// Starts the Chromium on PATH, for tests, benchmarks and screenshots.
import { execFileSync } from 'node:child_process';

export async function launchBrowser() {
  const { chromium } = await import('playwright-core');
  const executablePath = execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const args = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync'];
  return chromium.launch({ executablePath, args });
}
