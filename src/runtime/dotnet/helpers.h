// The helpers that .NET's JIT calls. Each has a name in the JIT, and code that is either in
// libcoreclr.so or a method of the class library. .NET 9 and 10 moved many to the library.
#pragma once

#include <stdbool.h>

// Code finds the data of its thread with this function of the dynamic linker.
#define TLS_HELPER "__tls_get_addr"

// The one name under which a helper is shown, given any of its names. Any other name comes back
// as it is.
const char *helper_display_name(const char *name);

// Whether it gives the address from which the static fields of a class count.
bool is_statics_helper(const char *name);
// Whether it fills a slot of a generic dictionary.
bool is_lookup_helper(const char *name);
