// The text of --help.
#pragma once

#include "base/containers/buffer.h"
#include "cli/command.h"

void help_overview(struct buffer *out);
void help_command(struct buffer *out, const struct command *command);
