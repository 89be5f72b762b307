import { hotspotLog, hotspotTasks } from '../support/jit_logs.js';
import { saveFiles } from '../support/recordings.js';

saveFiles({ hotspotLog, hotspotTasks }, process.argv[2]);
