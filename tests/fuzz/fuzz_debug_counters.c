#include "formats/debug_counters.h"
#include "fuzz/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_log(debug_counters_read, data, size);
	return 0;
}
