// Makes Julia write a jitdump, which LLVM puts in a folder below $JITDUMPDIR. The variables are
// read by src/init.c (JuliaLang/julia at 2757f670) and by PerfJITEventListener.cpp (llvm-project at
// 163bec31), and were checked on Julia 1.12.
#include "record/preload/ending.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"

__attribute__((constructor)) static void configure_julia(void)
{
	program_restore_variable("ENABLE_JITPROFILING");
	program_restore_variable("JITDUMPDIR");
	if (!program_is_named("julia") || program_variable("ENABLE_JITPROFILING"))
		return;
	const char *directory = spool_usable_directory();
	if (!directory)
		return;
	program_add_to_variable("ENABLE_JITPROFILING", "1");
	program_replace_variable("JITDUMPDIR", directory);
	spool_stop_logs_later(OWN_JITDUMP);
}
