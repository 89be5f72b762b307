// Copies the profile of each format version into the given directory.
import fs from 'node:fs';
import path from 'node:path';

import { fixture } from '../support/jitscope.js';

for (const name of fs.readdirSync(fixture()).filter((file) => file.endsWith('.profile')))
  fs.copyFileSync(fixture(name), path.join(process.argv[2], name));
