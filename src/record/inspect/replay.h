// Saves what an inspector read from a live process, and plays it back in tests.
//
//	JITSCOPE_SAVE_INSPECTIONS=DIR JITSCOPE_SAVE_SYMBOL=TEXT jitscope record -- COMMAND
//
// writes DIR/PID.memory, for the compilations whose symbols contain TEXT. The file holds only the
// bytes that were asked for, and only the base names of modules. It is text, so that a test can
// also write or edit one. Numbers are in hex:
//
//	arch x86-64
//	module BASE END NAME
//	symbol ADDRESS NAME      as target_symbol gave it
//	name ADDRESS NAME        as target_symbol_at gave it
//	code ADDRESS SIZE SYMBOL
//	memory ADDRESS BYTES     the first line that has a byte wins
//	later ADDRESS BYTES      what a read that looks for a change finds there instead
//
// JITSCOPE_SAVE_SYMBOL alone saves nothing, and spends the inspector's time on those compilations.
#pragma once

#include "base/error.h"
#include "record/inspect/inspector.h"

// `text` is the content of such a file.
MUST_CHECK struct error *replay_open(const char *text, struct target **out);
// Accepts NULL.
void target_destroy(struct target *target);

// Runs an inspector on the last `code` whose symbol contains the text, and sorts the facts. False
// if there is no such code, or the inspector does not open.
bool replay_inspect(struct target *target, const struct inspector *inspector, const char *symbol,
                    struct fact_list *facts);
