#include "ingest/residence.h"

#include "symbols/native_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
	MAX_GROWTH_BYTES = 3 << 19,
	// Bytes from a running process are read in no order, so more of them are needed again.
	MAX_LIVE_GROWTH_BYTES = 4 << 20,
	REACH_PER_CHECK = 1024,
};

// One read can make anything from a page to 2 MiB resident, so the kernel is asked. 0 if unknown.
static size_t resident_file_bytes(struct ingest *ingest)
{
	if (ingest->statm_fd < 0)
		ingest->statm_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
	char text[128] = "";
	size_t pages;
	if (pread(ingest->statm_fd, text, sizeof(text) - 1, 0) <= 0 ||
	    sscanf(text, "%*u %*u %zu", &pages) != 1)
		return 0;
	return pages * (size_t)sysconf(_SC_PAGESIZE);
}

void residence_release(struct ingest *ingest)
{
	vec_each(file, &ingest->kept_files)
		input_file_release(file, 0, file->size);
	vec_each(file, &ingest->files)
		if (file->native)
			native_file_release_code(file->native);
	ingest->least_resident_bytes = resident_file_bytes(ingest);
}

void residence_limit(struct ingest *ingest, unsigned reach)
{
	ingest->unchecked_reach += reach;
	if (ingest->unchecked_reach < REACH_PER_CHECK)
		return;
	ingest->unchecked_reach = 0;
	size_t resident = resident_file_bytes(ingest);
	ingest->least_resident_bytes = MIN_OF(ingest->least_resident_bytes, resident);
	size_t growth = resident - ingest->least_resident_bytes;
	if (growth > (ingest->history.pages.count ? MAX_LIVE_GROWTH_BYTES : MAX_GROWTH_BYTES))
		residence_release(ingest);
}

void residence_leave(struct ingest *ingest, const struct body *body)
{
	if (body->kind == BODY_NATIVE)
		native_file_forget(ingest->files.items[body->file].native);
}

void residence_release_all(struct ingest *ingest)
{
	vec_each(file, &ingest->files)
		if (file->native)
			native_file_release(file->native);
	residence_release(ingest);
}
