#include "model/names/demangle.h"

#include "base/text.h"

// Keeps out libiberty.h, which declares an xmalloc family of its own.
#define LIBIBERTY_H
#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	MAX_MANGLED_LENGTH = 4096,
	MAX_DEMANGLED_LENGTH = 1 << 16,
};

// Back references let a short name expand without bound, and the only way to stop libiberty is to
// jump out of its callback.
struct demangled {
	struct buffer text;
	jmp_buf too_long;
};

static void append_piece(const char *piece, size_t length, void *context)
{
	struct demangled *out = context;
	if (out->text.size + length > MAX_DEMANGLED_LENGTH)
		longjmp(out->too_long, 1);
	buffer_append(&out->text, piece, length);
}

static bool expand(const char *name, struct demangled *out)
{
	if (setjmp(out->too_long))
		return false;
	// Rust's older scheme is also valid C++, so it goes first.
	if (rust_demangle_callback(name, 0, append_piece, out))
		return true;
	buffer_truncate(&out->text, 0);
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, append_piece, out);
}

const char *demangle(const char *raw_name, struct arena *arena)
{
	if (!raw_name || !(starts_with(raw_name, "_Z") || starts_with(raw_name, "_R")))
		return raw_name;
	size_t length = strcspn(raw_name, "@");
	if (length > MAX_MANGLED_LENGTH)
		return raw_name;
	AUTO_FREE char *mangled = xstrndup(raw_name, length);
	struct demangled out = {0};
	const char *name = raw_name;
	if (expand(mangled, &out))
		name = arena_printf(arena, "%s%s", buffer_text(&out.text), raw_name + length);
	buffer_deinit(&out.text);
	return name;
}
