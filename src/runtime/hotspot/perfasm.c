// The banners and titles in a report of JMH's perfasm, which shows HotSpot's disassembly.
#include "base/text.h"
#include "formats/listing/rules.h"
#include "runtime/hotspot/hotspot.h"
#include "runtime/hotspot/print_assembly.h"

#include <ctype.h>

static const char *tier_of(const char *compiler, struct arena *arena)
{
	char *tier = arena_strdup(arena, compiler);
	for (char *at = tier; at && *at && strcmp(tier, "Falcon") != 0; at++)
		*at = (char)toupper((unsigned char)*at);
	return tier;
}

// The compiler is in $word, and the symbol in $text.
static const char *const titles[] = {
	"[*] in $text={$name{[$word]|}}{ ($number bytes)|}", // Zing's.
	"$text={$word, level *, $name{,*|}}{ ($number bytes)|}",
	"$text={{*, |}$name{,*|}}{ ($number bytes)|}", // "runtime stub, name".
};

static const char *read_title(const char *title, struct arena *arena, struct symbol_name *out)
{
	struct fields fields = {0};
	size_t kind = 0;
	while (kind < COUNT_OF(titles) && !match_fields(title, titles[kind], arena, &fields))
		kind++;
	if (!fields.name)
		return NULL;
	const char *method =
		kind < 2 ? rewrite_if(fields.name, "$name::$text", "$name.$text", arena) : NULL;
	*out = (struct symbol_name){
		.function = {.name = method ?: fields.name, .runtime = &hotspot_runtime},
		.tier = tier_of(fields.word, arena)};
	return fields.text;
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
	.entry_mark = "{[Entry Point]|# \\{method\\}}*",
	.advice = no_instructions,
	.read_title = read_title,
	.target_in_comments = hotspot_listed_callee,
};

const struct listing_rules hotspot_listing = {
	.dialects = hotspot_dialects,
	.regions = &perfasm,
};
