// The banners and titles in a report of JMH's perfasm, which shows HotSpot's disassembly.
#include "base/text.h"
#include "formats/listing/rules.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/print_assembly.h"

#include <ctype.h>

static const char *tier_of(const char *compiler, size_t length, struct arena *arena)
{
	char *tier = arena_strndup(arena, compiler, length);
	for (char *at = tier; *at && strcmp(tier, "Falcon") != 0; at++)
		*at = (char)toupper((unsigned char)*at);
	return tier;
}

// "c2, level 4, Class::method, version 2, compile id 961", "runtime stub, name (12 bytes)", or
// "[0x10:0x20] in Class::method[Falcon]".
static const char *read_title(const char *title, struct arena *arena, struct symbol_name *out)
{
	const char *range_end = title[0] == '[' ? strstr(title, "] in ") : NULL;
	title = range_end ? range_end + strlen("] in ") : title;
	const char *size = ends_with(title, " bytes)") ? strrchr(title, '(') : NULL;
	size_t length = size && size > title ? (size_t)(size - 1 - title) : strlen(title);
	const char *symbol = arena_strndup(arena, title, length), *name = symbol;
	const char *level = strstr(symbol, ", level "),
		   *comma = strstr(level ? level + 1 : symbol, ", ");
	const char *mark = range_end && ends_with(symbol, "]") ? strrchr(symbol, '[') : NULL;
	name = comma && !range_end ? comma + 2 : name;
	length = mark ? (size_t)(mark - name) : strcspn(name, ",");
	if (!length)
		return NULL;
	*out = (struct symbol_name){
		.function = {.name = level || range_end ? hotspot_listed_name(name, length, arena)
	                                                : arena_strndup(arena, name, length),
	                     .runtime = &hotspot_runtime}};
	if (level)
		out->tier = tier_of(symbol, (size_t)(level - symbol), arena);
	else if (mark)
		out->tier = tier_of(mark + 1, strlen(mark) - 2, arena);
	return symbol;
}

static const char no_instructions[] =
	"this perfasm report has no instructions; JMH needs the hsdis library to print them";

// From AbstractPerfAsmProfiler.java in JMH 1.37.
static const struct region_grammar perfasm = {
	.region = ".[Hottest Region ",
	.first_region = "Region 1]",
	.region_end = "<total for region",
	.tables = (const char *const[]){".[Hottest ", ".[Distribution by", NULL},
	.table_of_methods = "Hottest Methods",
	.title = ", level ",
	.entry_marks = (const char *const[]){"[Entry Point]", "# {method}", NULL},
	.advice = no_instructions,
	.read_title = read_title,
	.target_in_comments = hotspot_listed_callee,
};

const struct listing_rules hotspot_listing = {
	.dialects = (const struct listing_dialect *const[]){&hotspot_print_assembly,
                                                            &hotspot_opto_assembly, NULL},
	.regions = &perfasm,
};
