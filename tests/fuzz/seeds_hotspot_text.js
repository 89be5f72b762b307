import { printInlining } from '../support/jit_logs.js';
import { saveFiles } from '../support/recordings.js';

saveFiles({ printInlining }, process.argv[2]);
