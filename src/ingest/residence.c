#include "ingest/residence.h"

#include "symbols/native_file.h"

#include <stdio.h>
#include <unistd.h>

enum {
	MAX_GROWTH_BYTES = 12 << 20
};

// One read can make anything from a page to 2 MiB resident, so the kernel is asked. 0 if unknown.
static size_t resident_file_bytes(void)
{
	FILE *statm = fopen("/proc/self/statm", "re");
	size_t pages = 0;
	if (statm) {
		if (fscanf(statm, "%*u %*u %zu", &pages) != 1)
			pages = 0;
		fclose(statm);
	}
	return pages * (size_t)sysconf(_SC_PAGESIZE);
}

void residence_release(struct ingest *ingest)
{
	vec_each(file, &ingest->kept_files)
		input_file_release(file, 0, file->size);
	vec_each(file, &ingest->files)
		if (file->native)
			native_file_release(file->native);
	ingest->least_resident_bytes = resident_file_bytes();
}

void residence_limit(struct ingest *ingest)
{
	if (resident_file_bytes() > ingest->least_resident_bytes + MAX_GROWTH_BYTES)
		residence_release(ingest);
}
