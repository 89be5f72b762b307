#include "formats/reading.h"

#include "base/alloc.h"

void sink_warn(struct event_sink *sink, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = xvasprintf(format, arguments);
	va_end(arguments);
	sink->warning(sink, text);
}

void sink_warn_error(struct event_sink *sink, struct error *err)
{
	sink->warning(sink, error_message(err));
	error_destroy(err);
}
