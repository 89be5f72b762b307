// .NET's frames. Most methods keep a frame pointer, but a small one may do without even if it makes
// calls, so each one's prologue is read. See coreclr/botr/clr-abi.md and
// features/OsrDetailsAndDebugging.md under docs/design in dotnet/runtime, .NET 8 and 10.
#include "base/text.h"
#include "runtime/dotnet/dotnet.h"
#include "unwind/code_rule.h"

static bool rule_at(const struct frame_process *process, const struct frame_site *site,
                    struct frame_rule *out)
{
	if (site->owner != &dotnet_runtime)
		return false;
	// On x86-64, OSR code extends the frame of the Tier0 code that jumped to it, and its own
	// frame record only imitates one.
	bool inherits_frame = site->code.arch == ARCH_X86_64 && ends_with(site->symbol, "OSR]");
	bool is_stub = starts_with(site->symbol, "stub ") || starts_with(site->symbol, "stub<");
	*out = code_rule_at(
		site, (struct code_habits){.is_stub = is_stub, .inherits_frame = inherits_frame});
	return true;
}

const struct frame_rules dotnet_frames = {.rule_at = rule_at};
