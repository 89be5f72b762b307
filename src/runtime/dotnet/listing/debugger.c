// The layout of the Windows debuggers, with addresses and bytes. BenchmarkDotNet used it before
// version 0.12.1.
#include "runtime/dotnet/dotnet.h"
#include "runtime/dotnet/listing/listing.h"

#include "base/text.h"

// "00007ffd`6a3c1450", or "04a10450" in a 32-bit process. Returns what follows it, or NULL.
static const char *read_debugger_address(const char *line, uint64_t *address)
{
	uint64_t low;
	const char *end = printed_hex(line, address);
	if (!end || end - line != 8)
		return NULL;
	if (*end == '`') {
		end = printed_hex(end + 1, &low);
		*address = *address << 32 | low;
	}
	return end && *end == ' ' ? after_blanks(end) : NULL;
}

static bool read_debugger_row(const char *line, struct printed_row *row)
{
	*row = (struct printed_row){.has_address = true};
	row->bytes = read_debugger_address(line, &row->address);
	size_t digits = row->bytes ? strspn(row->bytes, "0123456789abcdef") : 0;
	if (!digits || digits % 2 || row->bytes[digits] != ' ')
		return false;
	row->text = after_blanks(row->bytes + digits);
	return true;
}

// A perf map's lines have this shape too, but no instruction for a name.
static bool debugger_claims(const char *line)
{
	struct printed_row row;
	return read_debugger_row(line, &row) && text_is_instruction(row.text);
}

static bool read_debugger_line(struct printout *printout, char *line)
{
	struct printed_row row;
	struct symbol_name name = {0};
	if (read_debugger_row(line, &row)) {
		if (line[8] != '`')
			printout_refuse_arch(printout, "32-bit x86");
		printout_add_row(printout, row);
	} else if (row.bytes &&
	           (name.function = dotnet_listed_method(row.bytes, printout->arena)).name) {
		printout_begin(printout, row.bytes, name);
	} else {
		return *line == ';' || starts_with(line, "## ") || starts_with(line, "IL_");
	}
	return true;
}

const struct listing_dialect dotnet_debugger_listing = {
	.name = "an older BenchmarkDotNet or a Windows debugger",
	.runtime = &dotnet_runtime,
	.claims = debugger_claims,
	.read_line = read_debugger_line,
	.decodes_bytes = true,
};
