// The methods in C# source that .NET's functions come from.
#pragma once

#include "model/names/symbol_name.h"

// As symbol_rules.written_name.
enum function_origin dotnet_written_name(const char *name, struct buffer *out);
