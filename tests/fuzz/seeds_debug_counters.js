import { counterReport } from '../support/jit_logs.js';
import { saveFiles } from '../support/recordings.js';

saveFiles({ counterReport }, process.argv[2]);
