// The names are from coreclr/inc/jithelpers.h and coreclr/vm/corelib.h, in .NET 8 and 10.
#include "runtime/dotnet/helpers.h"

#include "base/text.h"

#define JIT "CORINFO_HELP_"
#define SERVICES "System.Runtime.CompilerServices."
#define STATICS SERVICES "StaticsHelpers::"
#define OPTIMIZED "THREADSTATIC_BASE_NOCTOR_OPTIMIZED"
#define THROWERS "Internal.Runtime.CompilerHelpers.ThrowHelpers::Throw"

static const struct {
	const char *name, *preferred;
} display_names[] = {
	// These are known by the names of their code in every version, and without an inspector.
	{JIT "ASSIGN_REF", "JIT_WriteBarrier"},
	{JIT "CHECKED_ASSIGN_REF", "JIT_CheckedWriteBarrier"},
	{JIT "ASSIGN_BYREF", "JIT_ByRefWriteBarrier"},
	{JIT "ARRADDR_ST", SERVICES "CastHelpers::StelemRef"},
	{JIT "LDELEMA_REF", SERVICES "CastHelpers::LdelemaRef"},
	{JIT "UNBOX", SERVICES "CastHelpers::Unbox"},
	{JIT "ISINSTANCEOFANY", SERVICES "CastHelpers::IsInstanceOfAny"},
	{JIT "ISINSTANCEOFARRAY", SERVICES "CastHelpers::IsInstanceOfAny"},
	{JIT "ISINSTANCEOFCLASS", SERVICES "CastHelpers::IsInstanceOfClass"},
	{JIT "ISINSTANCEOFINTERFACE", SERVICES "CastHelpers::IsInstanceOfInterface"},
	{JIT "CHKCASTANY", SERVICES "CastHelpers::ChkCastAny"},
	{JIT "CHKCASTARRAY", SERVICES "CastHelpers::ChkCastAny"},
	{JIT "CHKCASTCLASS", SERVICES "CastHelpers::ChkCastClass"},
	{JIT "CHKCASTCLASS_SPECIAL", SERVICES "CastHelpers::ChkCastClassSpecial"},
	{JIT "CHKCASTINTERFACE", SERVICES "CastHelpers::ChkCastInterface"},
	// These became methods after .NET 8, and keep the JIT's names.
	{SERVICES "CastHelpers::Box", JIT "BOX"},
	{SERVICES "CastHelpers::Box_Nullable", JIT "BOX_NULLABLE"},
	{SERVICES "CastHelpers::Unbox_Nullable", JIT "UNBOX_NULLABLE"},
	{SERVICES "GenericsHelpers::Class", JIT "RUNTIMEHANDLE_CLASS"},
	{SERVICES "GenericsHelpers::Method", JIT "RUNTIMEHANDLE_METHOD"},
	{SERVICES "InitHelpers::InitClass", JIT "INITCLASS"},
	{SERVICES "InitHelpers::InitInstantiatedClass", JIT "INITINSTCLASS"},
	{SERVICES "VirtualDispatchHelpers::VirtualFunctionPointer", JIT "VIRTUAL_FUNC_PTR"},
	{"System.Array::CreateInstanceMDArray", JIT "NEW_MDARR"},
	{"System.Math::ConvertToInt32Checked", JIT "DBL2INT_OVF"},
	{"System.Math::ConvertToInt64Checked", JIT "DBL2LNG_OVF"},
	{"System.Math::ConvertToUInt32Checked", JIT "DBL2UINT_OVF"},
	{"System.Math::ConvertToUInt64Checked", JIT "DBL2ULNG_OVF"},
	{"System.RuntimeFieldHandle::GetFieldAddr", JIT "GETFIELDADDR"},
	{"System.RuntimeFieldHandle::GetStaticFieldAddr", JIT "GETSTATICFIELDADDR"},
	{"System.RuntimeFieldInfoStub::FromPtr", JIT "FIELDDESC_TO_STUBRUNTIMEFIELD"},
	{"System.RuntimeMethodInfoStub::FromPtr", JIT "METHODDESC_TO_STUBRUNTIMEMETHOD"},
	{"System.RuntimeTypeHandle::GetRuntimeTypeFromHandle", JIT "TYPEHANDLE_TO_RUNTIMETYPE"},
	{"System.RuntimeTypeHandle::GetRuntimeTypeFromHandleMaybeNull",
         JIT "TYPEHANDLE_TO_RUNTIMETYPE_MAYBENULL"},
	{"System.String::StrCns", JIT "STRCNS"},
	{"System.Threading.Thread::PollGC", JIT "POLL_GC"},
	{"System.TypedReference::GetRefAny", JIT "GETREFANY"},
	{"System.Diagnostics.Debugger::UserBreakpoint", JIT "USER_BREAKPOINT"},
	{THROWERS "IndexOutOfRangeException", JIT "RNGCHKFAIL"},
	{THROWERS "OverflowException", JIT "OVERFLOW"},
	{THROWERS "DivideByZeroException", JIT "THROWDIVZERO"},
	{THROWERS "NullReferenceException", JIT "THROWNULLREF"},
	{THROWERS "ArgumentException", JIT "THROW_ARGUMENTEXCEPTION"},
	{THROWERS "ArgumentOutOfRangeException", JIT "THROW_ARGUMENTOUTOFRANGEEXCEPTION"},
	{THROWERS "NotImplementedException", JIT "THROW_NOT_IMPLEMENTED"},
	{THROWERS "PlatformNotSupportedException", JIT "THROW_PLATFORM_NOT_SUPPORTED"},
	{THROWERS "TypeNotSupportedException", JIT "THROW_TYPE_NOT_SUPPORTED"},
	{THROWERS "AmbiguousResolutionException", JIT "THROW_AMBIGUOUS_RESOLUTION_EXCEPTION"},
	{THROWERS "EntryPointNotFoundException", JIT "THROW_ENTRYPOINT_NOT_FOUND_EXCEPTION"},
	{THROWERS "VerificationException", JIT "VERIFICATION"},
	{THROWERS "ClassAccessException", JIT "CLASS_ACCESS_EXCEPTION"},
	{THROWERS "FieldAccessException", JIT "FIELD_ACCESS_EXCEPTION"},
	{THROWERS "MethodAccessException", JIT "METHOD_ACCESS_EXCEPTION"},
	{STATICS "GetGCStaticBase", JIT "GET_GCSTATIC_BASE"},
	{STATICS "GetNonGCStaticBase", JIT "GET_NONGCSTATIC_BASE"},
	{STATICS "GetGCThreadStaticBase", JIT "GET_GCTHREADSTATIC_BASE"},
	{STATICS "GetNonGCThreadStaticBase", JIT "GET_NONGCTHREADSTATIC_BASE"},
	{STATICS "GetOptimizedGCThreadStaticBase", JIT "GETDYNAMIC_GC" OPTIMIZED},
	{STATICS "GetOptimizedNonGCThreadStaticBase", JIT "GETDYNAMIC_NONGC" OPTIMIZED},
	// The JIT itself renamed these, and the newer name is used.
	{JIT "NEWARR_1_OBJ", JIT "NEWARR_1_PTR"},
	{JIT "PARTIAL_COMPILATION_PATCHPOINT", JIT "PATCHPOINT_FORCED"},
	{JIT "GETGENERICS_GCSTATIC_BASE", JIT "GET_GCSTATIC_BASE"},
	{JIT "GETGENERICS_NONGCSTATIC_BASE", JIT "GET_NONGCSTATIC_BASE"},
	{JIT "GETGENERICS_GCTHREADSTATIC_BASE", JIT "GET_GCTHREADSTATIC_BASE"},
	{JIT "GETGENERICS_NONGCTHREADSTATIC_BASE", JIT "GET_NONGCTHREADSTATIC_BASE"},
	{JIT "GETSHARED_GC" OPTIMIZED, JIT "GETDYNAMIC_GC" OPTIMIZED},
	{JIT "GETSHARED_NONGC" OPTIMIZED, JIT "GETDYNAMIC_NONGC" OPTIMIZED},
	// These became methods that other code calls too. The two kinds of call look the same, so
	// the method's name is used.
	{JIT "MEMCPY", "System.SpanHelpers::Memmove"},
	{JIT "MEMSET", "System.SpanHelpers::Fill"},
	{JIT "MEMZERO", "System.SpanHelpers::ClearWithoutReferences"},
	{JIT "BULK_WRITEBARRIER", "System.Buffer::BulkMoveWithWriteBarrier"},
	{JIT "MON_ENTER", "System.Threading.Monitor::Enter"},
	{JIT "MON_EXIT", "System.Threading.Monitor::ExitIfLockTaken"},
};

const char *helper_display_name(const char *name)
{
	if (!starts_with(name, JIT) && !starts_with(name, "System.") &&
	    !starts_with(name, THROWERS))
		return name;
	for (size_t i = 0; i < COUNT_OF(display_names); i++)
		if (!strcmp(name, display_names[i].name))
			return display_names[i].preferred;
	return name;
}

bool is_statics_helper(const char *name)
{
	return starts_with(name, JIT) ? strstr(name, "STATIC_BASE") != NULL
	                              : starts_with(name, STATICS) && ends_with(name, "StaticBase");
}

bool is_lookup_helper(const char *name)
{
	return starts_with(helper_display_name(name), JIT "RUNTIMEHANDLE_");
}
