// The names are from coreclr/inc/jithelpers.h and coreclr/vm/corelib.h, in .NET 8 and 10.
#include "runtime/dotnet/helpers.h"

#include "base/text.h"

#define JIT "CORINFO_HELP_"
#define SERVICES "System.Runtime.CompilerServices."
#define STATICS SERVICES "StaticsHelpers::"

struct synonym {
	const char *name, *preferred;
};

static const struct synonym display_names[] = {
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
};

// The JIT itself renamed these, or the method serves other callers too.
static const struct synonym jobs[] = {
	{JIT "NEWARR_1_OBJ", JIT "NEWARR_1_PTR"},
	{JIT "GETGENERICS_GCSTATIC_BASE", STATICS "GetGCStaticBase"},
	{JIT "GETGENERICS_NONGCSTATIC_BASE", STATICS "GetNonGCStaticBase"},
	{JIT "GETGENERICS_GCTHREADSTATIC_BASE", STATICS "GetGCThreadStaticBase"},
	{JIT "GETGENERICS_NONGCTHREADSTATIC_BASE", STATICS "GetNonGCThreadStaticBase"},
	{JIT "GETSHARED_GCTHREADSTATIC_BASE_NOCTOR_OPTIMIZED",
         STATICS "GetOptimizedGCThreadStaticBase"},
	{JIT "GETSHARED_NONGCTHREADSTATIC_BASE_NOCTOR_OPTIMIZED",
         STATICS "GetOptimizedNonGCThreadStaticBase"},
	{JIT "MEMCPY", "System.SpanHelpers::Memmove"},
	{JIT "MEMSET", "System.SpanHelpers::Fill"},
	{JIT "MEMZERO", "System.SpanHelpers::ClearWithoutReferences"},
	{JIT "BULK_WRITEBARRIER", "System.Buffer::BulkMoveWithWriteBarrier"},
	{JIT "POLL_GC", "System.Threading.Thread::PollGC"},
	{JIT "STRCNS", "System.String::StrCns"},
	{JIT "TYPEHANDLE_TO_RUNTIMETYPE", "System.RuntimeTypeHandle::GetRuntimeTypeFromHandle"},
};

static const char *preferred(const struct synonym *table, size_t count, const char *name)
{
	if (!starts_with(name, JIT) && !starts_with(name, "System."))
		return name;
	for (size_t i = 0; i < count; i++)
		if (!strcmp(name, table[i].name))
			return table[i].preferred;
	return name;
}

const char *helper_display_name(const char *name)
{
	return preferred(display_names, COUNT_OF(display_names), name);
}

const char *helper_job(const char *name)
{
	return preferred(jobs, COUNT_OF(jobs), helper_display_name(name));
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
