#include "export/request.h"

#include <jansson.h>

struct error *request_field(const char *request, const char *key, struct buffer *value)
{
	json_auto_t *object = json_loads(request, 0, NULL);
	const char *text = json_string_value(json_object_get(object, key));
	if (!text)
		return error_new("the request has no %s", key);
	buffer_puts(value, text);
	return NULL;
}
