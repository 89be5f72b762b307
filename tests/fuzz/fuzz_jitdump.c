#include "fuzz/fuzzing.h"
#include "ingest/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(input_file_deinit) struct input_file file = fuzz_input_file(data, size);
	struct open_options options = {0};
	struct profile *profile = NULL;
	struct error *err = recording_open_jitdump(&file, &options, &profile);
	fuzz_consume(err, profile);
	return 0;
}
