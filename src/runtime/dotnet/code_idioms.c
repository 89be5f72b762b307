// The patterns in .NET's machine code that flow analysis must know. The helpers are those of
// coreclr/inc/jithelpers.h, .NET 8 and 10.
#include "code/idioms.h"
#include "runtime/dotnet/dotnet.h"

static const char *const never_return[] = {
	"*ThrowHelper::Throw*",
	"*ThrowHelpers::Throw*",
	"*Exception::Throw*",
	"*ExceptionDispatchInfo::Throw",
	"System.Environment::FailFast",
	"CORINFO_HELP_THROW*",
	"CORINFO_HELP_RETHROW",
	"CORINFO_HELP_RNGCHKFAIL",
	"CORINFO_HELP_OVERFLOW",
	"CORINFO_HELP_FAIL_FAST",
	"CORINFO_HELP_VERIFICATION",
	"CORINFO_HELP_*_ACCESS_EXCEPTION",
	"IL_Throw*",
	"IL_Rethrow",
	"JIT_RngChkFail",
	"JIT_Overflow",
	"JIT_Throw*",
	"JIT_FailFast",
	NULL,
};

const struct code_idioms dotnet_code_idioms = {
	.never_return = never_return,
	.may_return = (const char *const[]){"*ThrowHelper::If*", "*::ThrowFor*", NULL},
	.find_roles = dotnet_find_roles,
	.frame_is_inherited = true,
};
