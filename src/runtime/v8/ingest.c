// What V8 does to its code while it runs. The versions tested are Node 20 and 26.
#include "base/text.h"
#include "runtime/v8/builtins.h"
#include "runtime/v8/namesakes.h"
#include "runtime/v8/v8.h"

// Node 26 overwrites deoptimised code with traps, all but its pointers and exits
// (Deoptimizer::ZapCode, which V8 12.4 does not have yet).
static struct code_traits traits(const char *symbol, const struct symbol_name *name)
{
	return (struct code_traits){.is_wiped_when_dead = starts_with(symbol, "JS:")};
}

const struct ingest_rules v8_ingest_rules = {
	.traits = traits,
	.may_have_namesakes = symbol_is_v8_without_file,
	.sign_namesakes = v8_sign_namesakes,
	.announces_all_code = true,
	.patches_dead_code = true,
	.keeps_data_in_code = true,
	.root_register = {[ARCH_X86_64] = 13, [ARCH_ARM64] = 26},
	.find_root_tables = v8_find_builtin_tables,
};
