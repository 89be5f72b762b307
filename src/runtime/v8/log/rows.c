// The comma-separated rows of V8's log file (V8FileLogger in src/logging/log.cc). Commas within a
// field are escaped, as src/logging/log-file.cc does it.
#include "base/text.h"
#include "runtime/v8/log/lines.h"

enum {
	MAX_FIELDS = 9
};

bool v8_row_recognise(const char *line)
{
	return starts_with(line, "code-creation,") || starts_with(line, "code-deopt,") ||
	       starts_with(line, "code-move,") || starts_with(line, "sfi-move,") ||
	       starts_with(line, "v8-version,");
}

bool v8_reason_keeps_code(const char *reason)
{
	return starts_with(reason, "prepare for on stack replacement") ||
	       starts_with(reason, "exit from OSR'd inner loop");
}

// Each \xHH or \uHHHH escape stands for one UTF-16 code unit.
static void append_unescaped(struct buffer *out, const char *text)
{
	for (uint32_t high = 0; *text;) {
		size_t length = starts_with(text, "\\x") ? 2 : starts_with(text, "\\u") ? 4 : 0;
		char digits[5] = {0};
		if (!length ||
		    strspn(strncpy(digits, text + 2, length), "0123456789abcdefABCDEF") != length) {
			text += starts_with(text, "\\\\");
			buffer_putc(out, *text++);
			continue;
		}
		text += 2 + length;
		uint32_t unit = (uint32_t)strtoul(digits, NULL, 16);
		if (unit >> 10 == 0x36)
			high = unit;
		else if (unit >> 10 == 0x37)
			utf8_append(out, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
		else if (unit)
			utf8_append(out, unit);
	}
}

static uint64_t number(const char *field)
{
	return strtoull(field, NULL, 0);
}

// The trace prints the same pointer with V8's tag in its lowest bit.
static uint64_t identity_in(const char *field)
{
	return number(field) | 1;
}

static void add_function(struct jit_log *log, uint64_t identity, struct logged_function function)
{
	uint32_t *slot = id_map_slot(&log->function_by_identity, identity);
	if (*slot == NO_ID) {
		*slot = (uint32_t)log->functions.count;
		vec_push(&log->functions, function);
	}
	struct logged_function *known = &log->functions.items[*slot];
	if (known->name != function.name || known->position != function.position)
		known->position = NULL;
}

// code-creation,TYPE,KIND,TIME,ADDRESS,SIZE,NAME,FUNCTION,MARK
static void add_code(struct jit_log *log, char **fields)
{
	AUTO_BUFFER struct buffer symbol = {0};
	CLEANUP(arena_deinit) struct arena scratch = {0};
	buffer_printf(&symbol, "JS:%s", fields[8]);
	append_unescaped(&symbol, fields[6]);
	struct symbol_name name = symbol_name_parse(symbol.data, &scratch);
	add_function(log, identity_in(fields[7]),
	             (struct logged_function){jit_log_text(log, name.function.name),
	                                      jit_log_text(log, name.function.position)});
	if (!strpbrk(fields[8], "*+"))
		return;
	uint32_t index = jit_log_add_compilation(log, name.function.name, name.tier);
	struct logged_compilation *compilation = &log->compilations.items[index];
	compilation->function.module = jit_log_text(log, name.function.module);
	compilation->function.position = jit_log_text(log, name.function.position);
	compilation->address = number(fields[4]);
	compilation->size = (uint32_t)number(fields[5]);
	compilation->identity = identity_in(fields[7]);
	compilation->order = ++log->clock;
	*id_map_slot(&log->compilation_by_id, compilation->address) = index;
}

// code-deopt,TIME,SIZE,ADDRESS,INLINING_ID,SCRIPT_OFFSET,KIND,<PLACE> inlined at <PLACE>,REASON
static void add_deoptimization(struct jit_log *log, char **fields)
{
	if (v8_reason_keeps_code(fields[8]))
		return;
	uint32_t *slot = id_map_slot(&log->compilation_by_id, number(fields[3]));
	if (*slot == NO_ID) {
		*slot = jit_log_add_compilation(log, jit_log_printf(log, "code at %s", fields[3]),
		                                NULL);
		vec_last(&log->compilations)->address = number(fields[3]);
		vec_last(&log->compilations)->size = (uint32_t)number(fields[2]);
	}
	struct logged_compilation *compilation = &log->compilations.items[*slot];
	if (compilation->end_reason)
		return;
	AUTO_BUFFER struct buffer place = {0};
	fields[7][strcspn(fields[7], ">")] = '\0';
	append_unescaped(&place, path_base_name(fields[7] + (*fields[7] == '<')));
	compilation->end_reason = jit_log_printf(log, END_DEOPTIMIZED ": %s", fields[8]);
	// Only an eager deoptimisation has a real place. For the others V8 gives the function's
	// start.
	if (!strcmp(fields[6], "deopt-eager") && place.size && strcmp(place.data, "unknown") != 0)
		compilation->end_place = jit_log_text(log, place.data);
}

bool v8_row_add(struct jit_log *log, char *line)
{
	char *fields[MAX_FIELDS] = {strsep(&line, ",")};
	size_t count = 1;
	while (line && count < MAX_FIELDS)
		fields[count++] = strsep(&line, ",");
	if (count == MAX_FIELDS && !strcmp(fields[0], "code-creation")) {
		add_code(log, fields);
	} else if (count == MAX_FIELDS && !strcmp(fields[0], "code-deopt")) {
		add_deoptimization(log, fields);
	} else if (count == 3 && !strcmp(fields[0], "code-move")) {
		uint32_t moved = id_map_get(&log->compilation_by_id, number(fields[1]));
		if (moved != NO_ID)
			*id_map_slot(&log->compilation_by_id, number(fields[2])) = moved;
	} else if (count == 3 && !strcmp(fields[0], "sfi-move")) {
		uint32_t moved = id_map_get(&log->function_by_identity, identity_in(fields[1]));
		add_function(log, identity_in(fields[2]),
		             moved == NO_ID ? (struct logged_function){0}
		                            : log->functions.items[moved]);
	} else {
		return starts_with(fields[0], "v8-version");
	}
	return true;
}
