// Compilers and binutils, as makers of test inputs and as oracles.
#pragma once

#include "base/attributes.h"

// The standard output of a shell command, to be freed. Fails the test if the command fails.
PRINTF_LIKE(1, 2) char *shell_output(const char *format, ...);
// Skips the test if the program is not installed.
void require_program(const char *name);

#define shell_run(...) free(shell_output(__VA_ARGS__))
