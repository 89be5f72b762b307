#include "base/error.h"

#include "base/alloc.h"

#include <errno.h>
#include <string.h>

struct error {
	char *message;
};

static struct error *error_owning(char *message)
{
	struct error *err = xmalloc(sizeof(*err));
	err->message = message;
	return err;
}

struct error *error_new(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *message = xvasprintf(format, arguments);
	va_end(arguments);
	return error_owning(message);
}

struct error *error_errno(const char *format, ...)
{
	int number = errno;
	va_list arguments;
	va_start(arguments, format);
	char *context = xvasprintf(format, arguments);
	va_end(arguments);
	struct error *err = error_owning(xasprintf("%s: %s", context, strerror(number)));
	free(context);
	return err;
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	char *context = xvasprintf(format, arguments);
	va_end(arguments);
	char *message = xasprintf("%s: %s", context, err->message);
	free(context);
	free(err->message);
	err->message = message;
	return err;
}

const char *error_message(const struct error *err)
{
	return err->message;
}

void error_destroy(struct error *err)
{
	if (err)
		free(err->message);
	free(err);
}
