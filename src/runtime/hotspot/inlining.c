// HotSpot's logs of inlining, and what their reasons mean.
#include "base/text.h"
#include "inlining/rules.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/log/text.h"
#include "runtime/hotspot/log/xml.h"

static const char c1_limit[] =
	"C1 inlines only very small methods: it matters only if the caller never reaches C2.";

// C2's are from share/opto/bytecodeInfo.cpp, and C1's from share/c1/c1_GraphBuilder.cpp. Each
// occurs in JDK 17 or 25. A longer phrase must come before one that it contains.
static const struct known_reason reasons[] = {
	{"Throwable constructors", CAUSE_THROWS},
	{"exception method", CAUSE_THROWS},
	{"disallowed by Compile", CAUSE_FORBIDDEN},
	{"don't inline by annotation", CAUSE_FORBIDDEN},
	{"DesiredMethodLimit", CAUSE_BUDGET},
	{"NodeCountInliningCutoff", CAUSE_BUDGET},
	{"already compiled into", CAUSE_SIZE,
         "Its own machine code is already large (-XX:InlineSmallCode): move its rare paths into "
         "other methods."},
	{"hot method too big", CAUSE_SIZE,
         "It has more bytecode than -XX:FreqInlineSize allows (325 bytes): split off its rare "
         "paths."},
	{"callee is too large", CAUSE_SIZE, c1_limit},
	{"too much stack", CAUSE_SIZE, c1_limit},
	{"prohibited by policy", CAUSE_SIZE, c1_limit},
	{"too big", CAUSE_SIZE,
         "It is too large for a call that was not hot when compiled: shrink it if the call is hot "
         "now."},
	{"native method", CAUSE_NO_BYTECODE},
	{"never executed", CAUSE_RARE_CALL},
	{"not reached", CAUSE_RARE_CALL},
	{"MinInliningThreshold", CAUSE_RARE_CALL},
	{"low call site frequency", CAUSE_RARE_CALL},
	{"unloaded", CAUSE_NOT_LOADED},
	{"not linked", CAUSE_NOT_LOADED},
	{"not initialized", CAUSE_NOT_LOADED},
	{"not inlineable", CAUSE_NOT_LOADED},
	{0},
};

// -XX:+PrintInlining names no compiler, but only C1 uses these words.
static const char *tier_of_reason(const char *reason)
{
	static const char *const c1_reasons[] = {
		"callee is too large", "no static binding", "callee uses too much stack",
		"inlining prohibited by policy", "recursive inlining too deep"};
	for (size_t i = 0; i < COUNT_OF(c1_reasons); i++)
		if (!strcmp(reason, c1_reasons[i]))
			return "C1";
	return NULL;
}

static bool callee_only_throws(const char *name)
{
	return ends_with(name, "Exception.<init>") || ends_with(name, "Error.<init>");
}

const struct inlining_rules hotspot_inlining = {
	.reasons = reasons,
	.tier_of_reason = tier_of_reason,
	.callee_only_throws = callee_only_throws,
	.positions_are_exact = true,
};

const struct log_rules hotspot_logs = {
	.kinds = (const struct log_kind *const[]){&hotspot_xml_log, &hotspot_text_log, NULL},
	.finish_reading = hotspot_read_thread_files,
	.continuation_prefix = THREAD_FILE_PREFIX,
	.title = "HotSpot",
	.effect = "Logging made HotSpot's compilers slower, so methods may have reached C2 later "
		  "and with other profiles.",
	.logs_every_end = true,
	.virtual_reasons = (const char *const[]){"no static binding", "abstract method", NULL},
	.dispatch_stubs = (const char *const[]){"resolve", "table", "adapter", "Interpreter", NULL},
};
