// Tells the kinds of HotSpot's code apart: by the JVM's own header for the code where the process
// is alive, and otherwise by the symbol.
#include "runtime/hotspot/frames/frames.h"

#include "base/text.h"
#include "runtime/hotspot/hotspot.h"

static bool is_method_symbol(const struct frame_site *site)
{
	return site->owner == &hotspot_runtime && !is_stub_name(site->symbol) &&
	       !starts_with(site->symbol, "StubRoutines");
}

// These methods only pick a method handle's target and jump to it: see gen_special_dispatch in
// cpu/x86/sharedRuntime_x86_64.cpp.
static bool is_method_handle_linker(const char *symbol)
{
	return symbol && (strstr(symbol, "invoke.MethodHandle.linkTo") ||
	                  strstr(symbol, "invoke.MethodHandle.invokeBasic"));
}

static struct frame_rule method_rule(const struct frame_site *site, const struct code_blob *blob)
{
	// The JVM may have put other code there since the sample.
	if (blob && blob->code != site->code.address)
		blob = NULL;
	unsigned sp = isa_abi(site->code.arch)->stack_pointer;
	if (!site->is_interrupted && blob &&
	    (site->pc == blob->deopt_handlers[0] || site->pc == blob->deopt_handlers[1]))
		return (struct frame_rule){FRAME_DIVERTED,
		                           .return_address = saved_at(sp, blob->true_pc_offset)};
	if (!blob && returns_to_deopt_handler(site))
		return (struct frame_rule){FRAME_DIVERTED, .return_address.base = BASE_UNKNOWN};
	if (site->is_interrupted &&
	    (blob ? !blob->frame_size : is_method_handle_linker(site->symbol)))
		return frameless_rule(site->code.arch);
	return compiled_frame_rule(site, blob ? blob->frame_size : compiled_frame_size(site->code));
}

static bool rule_at(const struct frame_process *process, const struct frame_site *site,
                    struct frame_rule *out)
{
	if (site->owner && site->owner != &hotspot_runtime && site->owner != &generic_runtime)
		return false;
	struct jvm_frames *jvm = jvm_frames_of(process, site);
	if (is_interpreter_name(site->symbol)) {
		struct frame_site with_bytes = jvm ? jvm_frames_in_interpreter(jvm, site) : *site;
		*out = interpreter_frame_rule(&with_bytes);
		return true;
	}
	struct code_blob found;
	const struct code_blob *blob = jvm && jvm_frames_blob(jvm, site, &found) ? &found : NULL;
	const char *name = site->symbol ?: blob ? blob->name : NULL;
	if (is_method_symbol(site) || (site->symbol && blob && ends_with(blob->name, "nmethod")))
		*out = method_rule(site, blob);
	else if (is_interpreter_name(name))
		*out = interpreter_frame_rule(site);
	else if (name && ends_with(name, "nmethod"))
		*out = (struct frame_rule){.kind = FRAME_UNKNOWN};
	else if (blob || (name && is_stub_name(name)))
		*out = stub_frame_rule(jvm, site, name, blob);
	else
		return false;
	return true;
}

static enum interpreter_part interpreter_part(const struct frame_site *site)
{
	return is_interpreter_name(site->symbol) ? INTERPRETER_FRAME : INTERPRETER_NONE;
}

const struct frame_rules hotspot_frames = {.refine_site = jvm_frames_refine_site,
                                           .rule_at = rule_at,
                                           .interpreter_part = interpreter_part,
                                           .name_interpreted = name_interpreted_method,
                                           .forget = jvm_frames_destroy};
