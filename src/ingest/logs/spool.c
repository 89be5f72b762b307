#include "ingest/logs/spool.h"

#include "base/file/input_limits.h"
#include "base/text.h"
#include "formats/perf/spool.h"
#include "ingest/logs/logs.h"

#include <dirent.h>
#include <unistd.h>

static void read_log(struct jit_logs *logs, const char *path, struct profile *profile)
{
	CLEANUP(input_file_deinit) struct input_file file = {0};
	struct error *err = input_file_init_within(&file, path, "runtime's log", MAX_LOG_MIB);
	// A runtime's thread may have written a file with nothing of interest in it.
	if (!err && jit_logs_recognise(file.data, file.size))
		err = jit_logs_read(logs, &file);
	if (err)
		profile_warn(profile, "%s", error_message(err));
	error_destroy(err);
}

static int is_main_log(const struct dirent *entry)
{
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++) {
		const char *prefix = runtime_table(*runtime, logs)->continuation_prefix;
		if (prefix && starts_with(entry->d_name, prefix))
			return false;
	}
	return *entry->d_name != '.';
}

static void warn_of_no_log(struct profile *profile)
{
	AUTO_BUFFER struct buffer titles = {0};
	for (const struct runtime *const *runtime = all_runtimes; *runtime; runtime++)
		if (runtime_table(*runtime, logs)->title)
			buffer_printf(&titles, "%s, ", (*runtime)->logs->title);
	profile_warn(profile,
	             "no runtime wrote an inlining log: --inlining works for %sunless their own "
	             "tracing is on; then name that log after the profile in `jitscope inlining`",
	             buffer_text(&titles));
}

// The spool is deleted before anyone reads the warnings, so they should not name it.
static void hide_directory(struct jit_log *log, const char *directory)
{
	vec_each(warning, &log->warnings)
		if (starts_with(*warning, directory))
			*warning = jit_log_printf(log, "the inlining log %s",
			                          *warning + strlen(directory) + 1);
}

void spool_logs_join(const char *spool_directory, struct profile *profile)
{
	AUTO_FREE char *directory = xasprintf("%s/" SPOOL_LOGS_NAME, spool_directory);
	if (access(directory, F_OK))
		return;
	CLEANUP(jit_logs_deinit) struct jit_logs logs = {0};
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_main_log, versionsort);
	for (int i = 0; i < count; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", directory, entries[i]->d_name);
		read_log(&logs, path, profile);
		free(entries[i]);
	}
	vec_each(log, &logs) {
		(*log)->is_of_this_run = true;
		hide_directory(*log, directory);
		const char *effect = jit_log_rules(*log)->effect;
		if (effect)
			profile_add_setting(profile, SETTING_INLINING_EFFECT, effect);
	}
	struct error *err = jit_logs_join(&logs, profile);
	if (err)
		profile_warn(profile, "%s", error_message(err));
	error_destroy(err);
	if (!logs.count)
		warn_of_no_log(profile);
}
