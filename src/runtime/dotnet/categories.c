// CoreCLR's own code and threads, in .NET 8 and 10. Its libraries ship without symbols, so threads,
// libclrjit and stacks say most. The native names, from dotnet/runtime's src/coreclr, apply where
// debug files are installed or the runtime named a helper.
#include "runtime/dotnet/dotnet.h"

#include "model/names/category.h"

// See inspect/routine_owners.h. A pattern that starts with * covers what its routine owns too.
#define OWNED_FUNCTION "*!sub_* in *"

static const struct category_patterns modules[] = {
	{CATEGORY_JIT, PATTERNS("libclrjit.so")},
	{CATEGORY_GC, PATTERNS("libclrgc.so", "libclrgcexp.so")},
	{CATEGORY_RUNTIME, PATTERNS("libcoreclr.so", "libhostfxr.so", "libhostpolicy.so")},
	{0},
};

static const struct category_patterns functions[] = {
	{CATEGORY_GC, PATTERNS("*!sub_* in the GC", "WKS::*", "SVR::*", "GCToEEInterface::*",
                               "JIT_*WriteBarrier*", "CORINFO_HELP_*ASSIGN_*REF*",
                               "CORINFO_HELP_BULK_WRITEBARRIER")},
	{CATEGORY_JIT, PATTERNS("CEEInfo::*", "CEEJitInfo::*", "UnsafeJitFunction",
                                "MethodDesc::JitCompileCode*", "TieredCompilationManager::*")},
	// Since .NET 9, System.Runtime.EH dispatches exceptions in managed code.
	{CATEGORY_EXCEPTIONS,
         PATTERNS("System.Runtime.EH::*", "System.Runtime.StackFrameIterator::*", "IL_Throw*",
                  "IL_Rethrow*", "*CORINFO_HELP_THROW*", "*CORINFO_HELP_RETHROW*",
                  "*CORINFO_HELP_EE_PERSONALITY_ROUTINE*", "ExceptionTracker::*",
                  "DispatchManagedException*", "UnwindManagedException*", "ProcessCLRException*",
                  "StackTraceInfo::*", "*SfiInit", "*SfiNext")},
	{CATEGORY_INSTRUMENTATION,
         PATTERNS("JIT_CountProfile*", "JIT_ClassProfile*", "JIT_DelegateProfile*",
                  "JIT_VTableProfile*", "JIT_ValueProfile*", "JIT_Patchpoint*",
                  "*CORINFO_HELP_*PROFILE*", "*CORINFO_HELP_PATCHPOINT*", "PerfMap::*",
                  "PAL_PerfJitDump*")},
	{CATEGORY_RUNTIME, PATTERNS(OWNED_FUNCTION, "CORINFO_HELP_*")},
	{0},
};

// From the calls to SetThreadName and CreateThread in src/coreclr/vm and src/coreclr/gc/gc.cpp,
// .NET 8 and 10.
static const struct category_patterns threads[] = {
	{CATEGORY_GC, PATTERNS(".NET Server GC", ".NET BGC")},
	{CATEGORY_JIT, PATTERNS(".NET Tiered*")},
	{CATEGORY_INSTRUMENTATION, PATTERNS(".NET EventPipe")},
	{0},
};

const struct category_rules dotnet_categories = {modules, functions, threads, OWNED_FUNCTION};
