import { nettrace } from '../support/jit_logs.js';
import { saveFiles } from '../support/recordings.js';

saveFiles({ trace: nettrace() }, process.argv[2]);
