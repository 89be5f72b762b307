// Undoes the names that the C# compiler generates. They hold the method's own name in angle
// brackets, and then a letter for their kind (Symbols/Synthesized/GeneratedNameKind.cs in
// dotnet/roslyn at 09791512):
//
//   P+<Price>d__3::MoveNext          the body of an async method or an iterator
//   P+<>c::<Price>b__3_0             a lambda
//   P::<Price>g__Round|3_0           a local function
//   P+<>c+<<Price>b__3_0>d::MoveNext the body of an async lambda
#include "runtime/dotnet/written_names.h"

#include "base/text.h"

// Leaves out "`1[System.Int32]" and the like.
static char *without_type_arguments(const char *name)
{
	char *plain = xstrdup(name), *end = plain;
	for (size_t depth = 0; *name; name++) {
		depth += *name == '[';
		if (!depth && *name == '`')
			name += strspn(name + 1, "0123456789");
		else if (!depth)
			*end++ = *name;
		depth -= depth && *name == ']';
	}
	*end = '\0';
	return plain;
}

// The first name in angle brackets that is not empty, or NULL.
static const char *find_method(const char *generated)
{
	for (const char *at = generated; (at = strchr(at, '<')); at++)
		if (at[1] != '<' && at[1] != '>')
			return at + 1;
	return NULL;
}

enum function_origin dotnet_written_name(const char *name, struct buffer *out)
{
	AUTO_FREE char *plain = without_type_arguments(name);
	const char *nested = strstr(plain, "+<"), *member = strstr(plain, "::<");
	const char *generated = nested ?: member;
	const char *method = generated ? find_method(generated) : NULL;
	const char *end = method ? strchr(method, '>') : NULL;
	if (!end || !end[1] || !strchr("bdg", end[1])) {
		buffer_puts(out, plain);
		return ORIGIN_ITSELF;
	}
	buffer_printf(out, "%.*s::%.*s", (int)(generated - plain), plain, (int)(end - method),
	              method);
	return end[1] == 'd' && ends_with(plain, "::MoveNext") ? ORIGIN_BODY : ORIGIN_INNER;
}
