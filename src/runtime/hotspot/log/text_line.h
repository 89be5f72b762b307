// One line of -XX:+PrintCompilation or -XX:+PrintInlining, or of the same text from -Xlog. The
// layout is from share/compiler/compileTask.cpp in JDK 17 and 25.
//
//	a heading   [TIME] ID FLAGS [LEVEL] Holder::method [@ OSR_BYTECODE] (SIZE) MESSAGE
//	a call      FLAGS @ BYTECODE Holder::method (SIZE) MESSAGE
#pragma once

#include "base/attributes.h"

struct printed_line {
	const char *start; // After any prefix that -Xlog or `grep -n` has added.
	const char *method, *size, *message;
	const char *at_sign; // Of a call; NULL in a heading.
};

bool printed_line_parse(const char *text, struct printed_line *line);
// Whether the text starts as a line of the log does, even if the rest is missing.
bool printed_line_starts(const char *text);
// Whether it holds no more than what comes before a call's method.
bool printed_line_is_indentation(const char *text);
// Whether it is the line under a call that tells the types of its receivers.
bool printed_line_is_type_profile(const char *text);
