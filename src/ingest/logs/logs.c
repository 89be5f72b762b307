#include "ingest/logs/logs.h"

#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/text/log_lines.h"
#include "ingest/logs/join.h"
#include "model/builder/profile_builder.h"

// The kind of binary log that starts with these bytes or, given a line, the kind of text log that
// has such lines.
static const struct log_kind *find_kind(const uint8_t *data, size_t size, const char *line)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++)
		for (const struct log_kind *const *kind = runtime_table(*runtime, logs)->kinds;
		     kind && *kind; kind++)
			if (line ? (*kind)->has_line && (*kind)->has_line(line)
			         : (*kind)->has_bytes && (*kind)->has_bytes(data, size))
				return *kind;
	return NULL;
}

// A program's own output may fill any number of lines before the runtime's first.
static const struct log_kind *kind_of(const uint8_t *data, size_t size)
{
	const struct log_kind *kind = find_kind(data, size, NULL);
	struct input_file file = {.data = data, .size = size};
	CLEANUP(log_lines_deinit) struct log_lines lines = {&file};
	while (!kind && log_lines_next(&lines))
		kind = find_kind(NULL, 0, lines.text);
	return kind;
}

bool jit_logs_recognise(const uint8_t *data, size_t size)
{
	return kind_of(data, size);
}

bool jit_logs_recognise_binary(const uint8_t *data, size_t size)
{
	return find_kind(data, size, NULL);
}

struct error *jit_logs_read(struct jit_logs *logs, const struct input_file *file)
{
	const struct log_kind *kind = kind_of(file->data, file->size);
	if (kind && kind->has_line)
		TRY(input_check_lines(file, "runtime's log", MAX_LOG_LINES));
	return kind ? kind->read(file, logs) : error_new("%s: not a runtime's log", file->name);
}

struct error *jit_logs_read_samples(const struct input_file *file, struct profile **out)
{
	const struct log_kind *kind = find_kind(file->data, file->size, NULL);
	return kind && kind->read_samples ? kind->read_samples(file, out) : NULL;
}

static void finish_reading(struct jit_logs *logs)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++)
		if (runtime_table(*runtime, logs)->finish_reading)
			(*runtime)->logs->finish_reading(logs);
	vec_each(log, logs)
		jit_log_finish(*log);
}

static void add_log(struct profile_builder *builder, const struct jit_log *log)
{
	AUTO_FREE uint32_t *ids = xcalloc(log->compilations.count, sizeof(*ids));
	for (size_t i = 0; i < log->compilations.count; i++) {
		const struct logged_compilation *logged = &log->compilations.items[i];
		ids[i] = NO_ID;
		if (logged->abandoned)
			continue;
		struct compilation compilation =
			compilation_unknown(profile_builder_function(builder, &logged->function),
		                            logged->function.name);
		compilation.tier = logged->tier;
		compilation.pid = log->pid;
		compilation.address = logged->address;
		compilation.size = logged->size;
		compilation.end_reason = logged->end_reason;
		compilation.end_place = logged->end_place;
		compilation.origin = logged->order ? logged->order : log->clock + logged->id;
		ids[i] = profile_builder_compilation(builder, &compilation);
	}
	log_add_remarks(builder->profile, log);
	vec_each(logged, &log->decisions)
		vec_push(&builder->profile->decisions,
		         log_decision(builder->profile, log, logged, ids));
}

struct profile *jit_logs_profile(struct jit_logs *logs)
{
	finish_reading(logs);
	struct profile_builder builder;
	profile_builder_init(&builder, logs->items[0]->name);
	vec_each(log, logs)
		add_log(&builder, *log);
	return profile_builder_finish(&builder, NULL);
}

struct error *jit_logs_join(struct jit_logs *logs, struct profile *profile)
{
	finish_reading(logs);
	vec_each(log, logs)
		TRY(log_join(profile, *log));
	return NULL;
}
