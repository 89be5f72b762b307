#include "cli/command.h"

extern const struct command record_command __attribute__((weak)),
	import_command __attribute__((weak)), report_command,
	annotate_command __attribute__((weak)), diff_command __attribute__((weak)),
	compare_command __attribute__((weak)), probes_command __attribute__((weak)),
	count_command __attribute__((weak)), inlining_command __attribute__((weak)),
	view_command __attribute__((weak)), export_command __attribute__((weak)),
	serve_command __attribute__((weak)), doctor_command __attribute__((weak));

const struct command *const commands[] = {
	&record_command,  &import_command, &report_command, &annotate_command, &diff_command,
	&compare_command, &probes_command, &count_command,  &inlining_command, &view_command,
	&export_command,  &serve_command,  &doctor_command,
};
const size_t command_count = COUNT_OF(commands);
