#include "support/shell.h"

#include "base/alloc.h"
#include "base/containers/buffer.h"
#include "support/testing.h"

#include <stdio.h>

char *shell_output(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *command = xvasprintf(format, arguments);
	va_end(arguments);
	FILE *pipe = popen(command, "re"); // NOLINT(cert-env33-c): the tests' own commands.
	assert_non_null(pipe);
	AUTO_BUFFER struct buffer output = {0};
	char chunk[1 << 14];
	for (size_t size; (size = fread(chunk, 1, sizeof(chunk), pipe));)
		buffer_append(&output, chunk, size);
	if (pclose(pipe))
		fail_msg("failed: %s", command);
	return xstrdup(buffer_text(&output));
}

void require_program(const char *name)
{
	char *path = shell_output("command -v %s || true", name);
	bool installed = path[0];
	free(path);
	if (!installed)
		skip_without(name);
}
