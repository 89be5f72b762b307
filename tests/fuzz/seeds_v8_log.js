import { v8Rows, v8Trace } from '../support/jit_logs.js';
import { saveFiles } from '../support/recordings.js';

saveFiles({ both: v8Trace + v8Rows, v8Rows, v8Trace }, process.argv[2]);
