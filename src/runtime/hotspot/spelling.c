// Each put_ function writes at `out`, and returns the end of what it wrote.
#include "runtime/hotspot/spelling.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// No byte of input becomes longer than "Z" does.
static char *allocate_for(size_t input_length)
{
	return calloc(input_length + 1, strlen("boolean, "));
}

// The JVM's UTF-8 writes a character beyond U+FFFF as two surrogates, of three bytes each.
static char *put_text(char *out, const char *text, size_t length)
{
	const uint8_t *at = (const uint8_t *)text, *end = at + length;
	while (at < end) {
		if (end - at < 6 || at[0] != 0xed || at[1] >> 4 != 0xa || at[3] != 0xed ||
		    at[4] >> 4 != 0xb) {
			*out++ = (char)*at++;
			continue;
		}
		int character = 0x10000 + ((at[1] & 0xf) << 16 | (at[2] & 0x3f) << 10 |
		                           (at[4] & 0xf) << 6 | (at[5] & 0x3f));
		*out++ = (char)(0xf0 | character >> 18);
		for (int shift = 12; shift >= 0; shift -= 6)
			*out++ = (char)(0x80 | (character >> shift & 0x3f));
		at += 6;
	}
	return out;
}

// Class.getName puts a slash before a hidden class's address. There JVMTI has a dot, and the JVM's
// own symbol has a plus sign. Advances past the name.
static char *put_class(char *out, const char **name)
{
	for (const char *at = *name;; at++) {
		size_t length = strcspn(at, "/.+;");
		out = put_text(out, at, length);
		at += length;
		if (!*at || *at == ';') {
			*name = at + (*at == ';');
			return out;
		}
		if (*at == '/')
			*out++ = '.';
		else
			*out++ = *at == '+' && strncmp(at, "+0x", 3) != 0 ? '+' : '/';
	}
}

// Writes the type that a descriptor starts with, and advances past it.
static char *put_type(char *out, const char **descriptor)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const primitives[] = {"byte", "char",  "double", "float",  "int",
	                                         "long", "short", "void",   "boolean"};
	size_t dimensions = strspn(*descriptor, "[");
	*descriptor += dimensions;
	if (!**descriptor)
		return out;
	const char *letter = strchr(letters, *(*descriptor)++);
	out = letter ? stpcpy(out, primitives[letter - letters]) : put_class(out, descriptor);
	while (dimensions--)
		out = stpcpy(out, "[]");
	return out;
}

static char *put_internal_name(char *out, const char *name)
{
	return *name == '[' ? put_type(out, &name) : put_class(out, &name);
}

char *java_spell_class(const char *internal_name)
{
	char *text = allocate_for(strlen(internal_name));
	if (text)
		put_internal_name(text, internal_name);
	return text;
}

char *java_spell_method(const char *holder, const char *name, const char *descriptor)
{
	const char *close = *descriptor == '(' ? strrchr(descriptor, ')') : NULL;
	// The descriptor counts twice, since a damaged parameter may run on into the return type.
	char *text =
		close ? allocate_for(strlen(holder) + strlen(name) + 2 * strlen(descriptor)) : NULL;
	if (!text)
		return NULL;
	const char *returned = close + 1;
	char *out = stpcpy(put_type(text, &returned), " ");
	out = stpcpy(put_internal_name(out, holder), ".");
	out = stpcpy(put_text(out, name, strlen(name)), "(");
	for (const char *at = descriptor + 1; at < close;) {
		out = put_type(out, &at);
		if (at < close)
			out = stpcpy(out, ", ");
	}
	*out = ')';
	return text;
}

char *java_spell_source_path(const char *holder, const char *file)
{
	const char *slash = strrchr(holder, '/');
	size_t package_length = slash ? (size_t)(slash + 1 - holder) : 0;
	char *text = calloc(package_length + strlen(file) + 1, 1);
	if (text)
		put_text(put_text(text, holder, package_length), file, strlen(file));
	return text;
}
