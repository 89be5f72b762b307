// Reads the input as a profile, then again with its checksums repaired, so that mutations reach
// the checks behind them.
#include "support/crafted_profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_BUFFER struct buffer file = {0}, description = {0};
	buffer_append(&file, data, size);
	error_destroy(describe_file(buffer_text(&file), file.size, &description));
	craft_profile(&file, "");
	error_destroy(describe_file(buffer_text(&file), file.size, &description));
	return 0;
}
