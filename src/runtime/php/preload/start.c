// Makes PHP's JIT write a perf map, if the user has turned the JIT on. The bit is
// ZEND_JIT_DEBUG_PERF in ext/opcache/jit/zend_jit.h, PHP 8.2. A PHP without a JIT ignores it.
#include "record/preload/ending.h"
#include "record/preload/program.h"
#include "record/preload/spool.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SETTING "opcache.jit_debug"
// Holds what the ini files gave SETTING, before our bit was added.
#define SAVED_SETTING "jitscope.users_jit_debug"
// PHP evaluates this, and so keeps the bits that its ini files set in decimal.
#define WITH_OUR_BIT SETTING "=16|${" SETTING "}"

enum {
	// ZEND_JIT_DEBUG_PERF_DUMP writes the map as well as a jitdump.
	BITS_THAT_WRITE_MAP = 16 | 32,
	OUR_BIT = 16,
	OUR_ARGUMENT = 4,
	ZEND_SUCCESS = 0,
};

// PHP calls zend_post_startup_cb once it has read its ini files, and each user of that pointer
// calls the one before it (Zend/zend.c and ext/opcache/ZendAccelerator.c, PHP 8.2).
typedef int startup_callback(void);
static startup_callback *earlier_callback;
// A copy of argv, which PHP overwrites, if it has WITH_OUR_BIT.
static char **arguments;

// An ini expression reads its operands as decimal (zend_ini_do_op in Zend/zend_ini_parser.y), so
// any other number has lost its bits. Nothing can be changed this late, except by starting again.
static void restart_with_setting(const char *assignment)
{
	char program[PATH_MAX] = "";
	arguments[OUR_ARGUMENT] = (char *)assignment;
	if (readlink("/proc/self/exe", program, sizeof(program) - 1) > 0)
		execv(program, arguments);
}

// Returns whether the user asked for the map too.
static bool follow_users_setting(const char *value)
{
	// See record/preload/number.h for why this is not linked.
	typeof(strtol) *parse = dlsym(RTLD_DEFAULT, "strtol");
	char *end, assignment[64];
	long bits = parse(value, &end, 0);
	snprintf(assignment, sizeof(assignment), SETTING "=%ld", bits | OUR_BIT);
	if (arguments && (*end || bits != parse(value, NULL, 10)))
		restart_with_setting(*end ? SETTING "=${" SETTING "}" : assignment);
	// What we cannot read, such as 0b1 or 1K, is left to PHP, and the map is then the user's.
	return *end || bits & BITS_THAT_WRITE_MAP;
}

static int after_startup(void)
{
	int (*get_setting)(const char *, char **) = dlsym(RTLD_DEFAULT, "cfg_get_string");
	char *value = NULL;
	// The JIT opens its map after this (zend_jit_perf_map_register in zend_jit_perf_dump.c).
	if (get_setting && get_setting(SAVED_SETTING, &value) == ZEND_SUCCESS &&
	    !follow_users_setting(value))
		spool_divert_stream(OWN_PERF_MAP);
	return earlier_callback ? earlier_callback() : ZEND_SUCCESS;
}

__attribute__((constructor)) static void configure_php(int argc, char **argv)
{
	startup_callback **callback =
		program_is_named("php") ? dlsym(RTLD_DEFAULT, "zend_post_startup_cb") : NULL;
	if (!callback || !program_uses_glibc())
		return;
	static const char *const added[] = {"-d", SAVED_SETTING "=\"${" SETTING "}\"", "-d",
	                                    WITH_OUR_BIT, NULL};
	if (program_lacks_argument(argv, SETTING) && spool_note_switch())
		program_restart_with(argv, added);
	if (argc > OUR_ARGUMENT && !strcmp(argv[OUR_ARGUMENT], WITH_OUR_BIT) &&
	    (arguments = calloc((size_t)argc + 1, sizeof(*argv))))
		memcpy(arguments, argv, (size_t)argc * sizeof(*argv));
	earlier_callback = *callback;
	*callback = after_startup;
}
