#include "base/text.h"
#include "model/names/symbol_name.h"
#include "runtime/dotnet/dotnet.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/v8/v8.h"
#include "support/testing.h"

extern const struct runtime bun_runtime, cpython_runtime, erlang_runtime, julia_runtime,
	mono_runtime, php_runtime, pypy_runtime, ruby_runtime;

struct example {
	const char *symbol;
	const struct runtime *runtime;
	const char *name, *tier, *module, *signature, *position;
};

static const struct example examples[] = {
	{"int32[] [app] Grid::Row(int32[][],int32)[OptimizedTier1OSR]", &dotnet_runtime,
         "Grid::Row", "OptimizedTier1OSR", "app", "(int32[][],int32)"},
	{"instance class [System.Runtime]System.Tuple`1<int32> [app] "
         "A.B`1[System.__Canon]::.ctor()[PreJIT]",
         &dotnet_runtime, "A.B`1[System.__Canon]::.ctor", "PreJIT", "app", "()"},
	{"void [app] P::<Main>$(method void *(int32))", &dotnet_runtime, "P::<Main>$", NULL, "app",
         "(method void *(int32))"},
	{"stub<17> Make<Thunk>", &dotnet_runtime, "stub Make<Thunk>"},
	{"JS:*hot /srv/my app/a.js:2:13", &v8_runtime, "hot", "TurboFan", "/srv/my app/a.js", NULL,
         "2:13"},
	{"JS:o+'get size node:map:7:1", &v8_runtime, "get size", "Maglev OSR", "node:map", NULL,
         "7:1"},
	{"JS:~open file:///a.mjs:1:1", &v8_runtime, "open", "Ignition", "file:///a.mjs", NULL,
         "1:1"},
	{"JS:open a.js:1:1", &v8_runtime, "open", NULL, "a.js", NULL, "1:1"},
	{"JS:^ /a.js:9:20", &v8_runtime, "(anonymous)", "Sparkplug", "/a.js", NULL, "9:20"},
	{"JS:*made :3:4", &v8_runtime, "made", "TurboFan", NULL, NULL, "3:4"},
	{"LazyCompile:~drop lib/list.js:15", &v8_runtime, "drop", "Ignition", "lib/list.js", NULL,
         "15"},
	{"JS:fib-3-liftoff", &v8_runtime, "fib-3", "Liftoff"},
	{"Builtin:ArrayPush", &v8_runtime, "Builtin:ArrayPush"},
	{"long a.B.sum(int[], int)", &hotspot_runtime, "a.B.sum", NULL, NULL, "(int[], int)"},
	{"void a.B.<init>()[C2 OSR]", &hotspot_runtime, "a.B.<init>", "C2 OSR", NULL, "()"},
	{"void a.B$$Lambda/0x00007f0c5c000a00.run()[C1]", &hotspot_runtime, "a.B$$Lambda.run", "C1",
         NULL, "()"},
	{"Interpreter: iadd", &hotspot_runtime, "Interpreter: iadd"},
	{"La/B;run(I)V", &hotspot_runtime, "a.B.run", NULL, NULL, "(I)V"},
	{"py::A.work:/a.py", &cpython_runtime, "A.work", NULL, "/a.py"},
	{"A.Map`2<int, string>:Add (int,string[])", &mono_runtime, "A.Map`2<int, string>:Add", NULL,
         NULL, "(int,string[])"},
	{"(wrapper alloc) object:AllocSmall (intptr)", &mono_runtime,
         "(wrapper alloc) object:AllocSmall", NULL, NULL, "(intptr)"},
	{"TRACE-4-2$A::run$17", &php_runtime, "A::run", "Trace"},
	{"JIT$A::run", &php_runtime, "A::run", "Function"},
	{"$lists:map/2-CodeInfoPrologue", &erlang_runtime, "lists:map/2"},
	{"'Elixir.Enum':'-map/2-fun-0-'/1", &erlang_runtime, "'Elixir.Enum':'-map/2-fun-0-'/1"},
	{"$global::garbage_collect", &erlang_runtime, "global::garbage_collect"},
	{"JSC-FTL: hot#CXLi1o", &bun_runtime, "hot", "FTL", NULL, NULL, "#CXLi1o"},
	{"PyPy: f;/a:b.py:2-4~#12 FOR_ITER", &pypy_runtime, "f", "Trace", "/a:b.py", NULL, "2"},
	{"[JIT] -@@/a.rb:7", &ruby_runtime, "-@", "YJIT", "/a.rb", NULL, "7"},
	{"julia_add_2_117", &julia_runtime, "add_2"},
	// Symbols of other JITs that resemble those above.
	{"TRACE_1::a.lua:3", &generic_runtime, "TRACE_1::a.lua:3"},
	{"py::detail::cast", &generic_runtime, "py::detail::cast"},
	{"a::b (int)", &generic_runtime, "a::b (int)"},
	{"lua:lib/rules/2", &generic_runtime, "lua:lib/rules/2"},
	{"julia_set", &generic_runtime, "julia_set"},
	{"sum [tier: Baseline]", &generic_runtime, "sum", "Baseline"},
	{"int a.f(int) [tier: Optimized 2]", &generic_runtime, "int a.f(int)", "Optimized 2"},
	{"sum [tier: ]", &generic_runtime, "sum [tier: ]"},
	{"x [", &generic_runtime, "x ["},
	{"", &generic_runtime, "(unnamed)"},
};

static void assert_field(const char *symbol, const char *actual, const char *expected)
{
	if (!same_text(actual, expected))
		fail_msg("%s: got %s, expected %s", symbol, actual ? actual : "none",
		         expected ? expected : "none");
}

static void jit_symbols_split_into_function_and_tier(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	for (const struct example *e = examples; e < examples + COUNT_OF(examples); e++) {
		struct symbol_name parsed = symbol_name_parse(e->symbol, &arena);
		assert_field(e->symbol, runtime_name(parsed.function.runtime),
		             runtime_name(e->runtime));
		assert_field(e->symbol, parsed.function.name, e->name);
		assert_field(e->symbol, parsed.tier, e->tier);
		assert_field(e->symbol, parsed.function.module, e->module);
		assert_field(e->symbol, parsed.function.signature, e->signature);
		assert_field(e->symbol, parsed.function.position, e->position);
	}
}

static void native_symbols_lose_only_their_types(void **state)
{
	static const char *const cases[][3] = {
		{"memcpy", "memcpy", NULL},
		{"a::B::operator()(int) const", "a::B::operator()", "(int) const"},
		{"(anonymous namespace)::run(void (*)(int))", "(anonymous namespace)::run",
	         "(void (*)(int))"},
		{"a::B::operator()", "a::B::operator()", NULL},
		{"unsigned int const* a::f<long, B<char> >(long)", "a::f<long, B<char> >",
	         "(long)"},
		{"bool a::operator< <int>(int, int)", "a::operator< <int>", "(int, int)"},
		{"operator new(unsigned long)", "operator new", "(unsigned long)"},
		{"main.(*Server).Serve", "main.(*Server).Serve", NULL},
		{"<(A, B) as Trait>::go", "<(A, B) as Trait>::go", NULL},
	};
	CLEANUP(arena_deinit) struct arena arena = {0};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct symbol_name parsed = symbol_name_native(cases[i][0], "/lib/x.so", &arena);
		assert_field(cases[i][0], parsed.function.name, cases[i][1]);
		assert_field(cases[i][0], parsed.function.signature, cases[i][2]);
	}
}

static void any_cut_symbol_still_has_a_name(void **state)
{
	CLEANUP(arena_deinit) struct arena arena = {0};
	for (const struct example *e = examples; e < examples + COUNT_OF(examples); e++)
		for (size_t length = 0; e->symbol[length]; length++) {
			AUTO_FREE char *cut = xstrndup(e->symbol, length);
			assert_true(*symbol_name_parse(cut, &arena).function.name);
		}
}

static void a_role_follows_from_the_name(void **state)
{
	static const char *const cases[][2] = {
		{"JS:*hot /a.js:1:2", "user"},
		{"BytecodeHandler:Add", "interpreter"},
		{"Builtin:RecordWriteSaveFP", "barrier"},
		{"Builtin:ArrayPush", "builtin"},
		{"void [A] T::M(int32)[QuickJitted]", "user"},
		{"object [A] System.Runtime.CompilerServices.CastHelpers::Unbox(void*)", "helper"},
		{"stub<17> Make<Thunk>", "stub"},
		{"int a.B.c(int)", "user"},
		{"Interpreter: iadd", "interpreter"},
		{"itable stub", "stub"},
		{"anything", "user"},
		{"jit_code_1f", "unknown"},
	};
	CLEANUP(arena_deinit) struct arena arena = {0};
	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct symbol_name parsed = symbol_name_parse(cases[i][0], &arena);
		assert_field(cases[i][0], function_role_name(function_role(&parsed.function)),
		             cases[i][1]);
	}
}

static void the_longest_listed_name_describes_a_tier(void **state)
{
	assert_int_equal(tier_kind("C2 OSR"), TIER_OPTIMIZED);
	assert_true(tier_rank("OptimizedTier1OSR") < tier_rank("OptimizedTier1"));
	assert_true(tier_is_optimized("Maglev"));
	assert_false(tier_is_optimized("InstrumentedTierOptimized"));
	assert_int_equal(tier_kind(NULL), TIER_UNKNOWN);
	assert_int_equal(tier_rank("C"), UNKNOWN_RANK);
}

static void runtimes_agree_on_the_tier_names_that_they_share(void **state)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const struct tier *tier = runtime_table(*runtime, symbols)->tiers;
		for (; tier && tier->name; tier++) {
			assert_int_equal(tier_kind(tier->name), tier->kind);
			assert_int_equal(tier_rank(tier->name), tier->rank);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jit_symbols_split_into_function_and_tier),
		cmocka_unit_test(native_symbols_lose_only_their_types),
		cmocka_unit_test(any_cut_symbol_still_has_a_name),
		cmocka_unit_test(a_role_follows_from_the_name),
		cmocka_unit_test(the_longest_listed_name_describes_a_tier),
		cmocka_unit_test(runtimes_agree_on_the_tier_names_that_they_share),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
