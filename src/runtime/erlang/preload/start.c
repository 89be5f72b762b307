// Makes Erlang's emulator write a jitdump. `erl` passes +JPperf on as -JPperf.
//
// The mode "dump" leaves the code as it is. In OTP 25, "map" and "true" add a frame pointer to
// every function, because beamasm_init in erts/emulator/beam/jit/beam_jit_main.cpp chooses the
// frame's layout by BEAMASM_PERF_MAP (OTP 25.2). Later versions have BEAMASM_PERF_FP for that.
#include "record/preload/ending.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"

#include <stddef.h>

__attribute__((constructor)) static void configure_erlang(int argc, char **argv)
{
	if (!program_is_named("beam.smp"))
		return;
	// An emulator without a JIT refuses the option, and lacks the name of the dump.
	if (program_lacks_argument(argv, "-JPperf") && program_has_text("/jit-%d.dump") &&
	    spool_note_switch())
		program_restart_with(argv, (const char *const[]){"-JPperf", "dump", NULL});
	if (spool_switch_is_ours()) {
		spool_divert_stream(OWN_JITDUMP);
		spool_stop_logs_later(OWN_JITDUMP);
	}
}
