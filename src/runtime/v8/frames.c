// V8's frames. All its code keeps a chain of frame pointers whenever it makes a call: see
// src/execution/frame-constants.h. The versions tested are those of Node 20 and 26.
#include "base/text.h"
#include "model/names/symbol_name.h"
#include "runtime/v8/interpreted.h"
#include "runtime/v8/v8.h"
#include "unwind/code_rule.h"

// A builtin is "Builtins_NAME" in the ELF file that holds it, and "Builtin:NAME" in a jitdump.
static const char *builtin_name(const struct frame_site *site)
{
	static const char *const prefixes[] = {"Builtins_", "Builtin:", NULL};
	return site->symbol ? after_any_prefix(site->symbol, prefixes) : NULL;
}

// These builtins are jumped to with a frame that other code made: see
// src/builtins/x64/builtins-x64.cc.
static bool runs_in_callers_frame(const char *builtin)
{
	static const char *const prefixes[] = {
		"BaselineLeaveFrame", "BaselineOrInterpreterEnterAt",
		"InterpreterEnterAt", "InterpreterOnStackReplacement_ToBaseline",
		"ContinueTo",         NULL};
	return builtin && after_any_prefix(builtin, prefixes);
}

static bool rule_at(const struct frame_process *process, const struct frame_site *site,
                    struct frame_rule *out)
{
	const char *builtin = builtin_name(site);
	if (site->owner != &v8_runtime && !builtin)
		return false;
	*out = code_rule_at(
		site, (struct code_habits){.calls_have_frames = true,
	                                   .starts_in_frame = runs_in_callers_frame(builtin)});
	return true;
}

static enum interpreter_part interpreter_part(const struct frame_site *site)
{
	const char *builtin = builtin_name(site);
	if (builtin && starts_with(builtin, "InterpreterEntryTrampoline"))
		return INTERPRETER_FRAME;
	// Each bytecode has a builtin whose name ends in "Handler", and so do a few other things.
	static const char *const others[] = {"LoadIC", "StoreIC", "KeyedLoadIC", "KeyedStoreIC",
	                                     "Wasm",   "Proxy",   NULL};
	bool is_handler =
		starts_with(site->symbol, "BytecodeHandler:") ||
		(builtin && ends_with(builtin, "Handler") && !after_any_prefix(builtin, others));
	return is_handler ? INTERPRETER_HANDLER : INTERPRETER_NONE;
}

const struct frame_rules v8_frames = {.rule_at = rule_at,
                                      .interpreter_part = interpreter_part,
                                      .name_interpreted = v8_name_interpreted};
