// Writes the profile of each format version into the given directory, with the smallest pages: that
// fits the fuzzer's limit on length, and leaves little empty space to mutate.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

import { fixture } from '../support/jitscope.js';

for (const name of fs.readdirSync(fixture()).filter((file) => file.endsWith('.profile'))) {
  const seed = path.join(process.argv[2], name);
  fs.writeFileSync(seed, fs.readFileSync(fixture(name)));
  execFileSync('sqlite3', [seed, 'PRAGMA page_size = 512; VACUUM']);
}
