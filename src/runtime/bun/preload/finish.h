#pragma once

// Makes the process wait, as it exits, until the engine has written all its code to the jitdump.
void finish_dump_at_exit(void);
