#include "formats/perf/data.h"
#include "fuzz/fuzzing.h"
#include "ingest/ingest.h"

// Mappings are dropped, since the ingest would open the files that they name.
static void drop_mapping(struct event_sink *sink, const struct mapping_event *mapping)
{
	if (!mapping->path || mapping->build_id.size > MAX_BUILD_ID)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(input_file_deinit) struct input_file file = fuzz_input_file(data, size);
	struct open_options options = {0};
	struct ingest *ingest = ingest_create(file.name, &options);
	struct event_sink *sink = ingest_sink(ingest);
	sink->mapping = drop_mapping;
	CLEANUP(perf_data_deinit) struct perf_data perf;
	struct error *err = perf_data_init(&perf, &file, sink);
	struct subsample subsample = {0};
	perf.subsample = size % 16 < 8 ? &subsample : NULL;
	if (!err)
		err = perf_data_read_structure(&perf);
	if (err) {
		vec_deinit(&subsample.samples);
		ingest_destroy(ingest);
		error_destroy(err);
		return 0;
	}
	sink->machine(sink, perf.arch);
	if (perf.subsample)
		ingest_focus(ingest, &subsample);
	vec_deinit(&subsample.samples);
	perf_data_read_samples(&perf);
	fuzz_consume(NULL, ingest_finish(ingest));
	return 0;
}
