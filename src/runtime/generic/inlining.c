// Reasons for not inlining that any JIT may give in plain words, and those in OpenJ9's counters.
#include "inlining/rules.h"
#include "runtime/generic/debug_counters.h"
#include "runtime/generic/generic.h"

// The names with capitals are those of OpenJ9's counters (compiler/optimizer/Inliner.cpp and
// InlinerFailureReason.hpp, in Eclipse OMR 0.10). The rest are shared by several runtimes.
static const struct known_reason reasons[] = {
	{"DontInline_Callee", CAUSE_FORBIDDEN},
	{"recursi", CAUSE_RECURSION},
	{"budget", CAUSE_BUDGET},
	{"too deep", CAUSE_BUDGET},
	{"Exceeded_Caller", CAUSE_BUDGET},
	{"Trimmed_List", CAUSE_BUDGET},
	{"Exceeds_ByteCode", CAUSE_SIZE},
	{"Exceeds_Size", CAUSE_SIZE},
	{"Too_Many_Bytecodes", CAUSE_SIZE},
	{"TooManyBytecodes", CAUSE_SIZE},
	{"EH_Aware", CAUSE_EXCEPTION_HANDLING},
	{"synchronized", CAUSE_LOCK},
	{"Sync_Method", CAUSE_LOCK},
	{"JNI_Callee", CAUSE_NO_BYTECODE},
	{"cold", CAUSE_RARE_CALL},
	{"call frequency", CAUSE_RARE_CALL},
	{"Unresolved", CAUSE_NOT_LOADED},
	{0},
};

const struct inlining_rules generic_inlining = {.reasons = reasons};

const struct log_rules generic_logs = {
	.kinds = (const struct log_kind *const[]){&debug_counters_log, NULL},
	.is_unordered = true,
	.virtual_reasons =
		(const char *const[]){"virtual call", "polymorphic", "No_Single_Interface",
                                      "Not_Profiled_Interface", "No_Inlineable_Targets", NULL},
};
