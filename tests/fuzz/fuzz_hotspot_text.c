#include "formats/hotspot_text.h"
#include "fuzz/fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_log(hotspot_text_read, data, size);
	return 0;
}
