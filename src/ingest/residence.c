#include "ingest/residence.h"

#include "symbols/native_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum {
	MAX_GROWTH_BYTES = 3 << 19,
	// Bytes from a running process are read in no order, so they are soon needed again. More of
	// them stay, and all while the whole process is small.
	MAX_LIVE_GROWTH_BYTES = 4 << 20,
	MODEST_LIVE_BYTES = 96 << 20,
	// Of symbols and debug information. With less, the same pages are faulted in too often.
	MAX_TABLE_BYTES = 8 << 20,
	REACH_PER_CHECK = 1024,
};

struct resident_bytes {
	size_t all, of_files;
};

// One read can make anything from a page to 2 MiB resident, so the kernel is asked. 0 if unknown.
static struct resident_bytes resident_now(void)
{
	// Opening it costs more than reading it. One descriptor serves however many inputs are
	// open, but a forked child needs its own.
	static int statm;
	static pid_t opened_by;
	if (opened_by != getpid()) {
		statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
		opened_by = getpid();
	}
	char text[128] = "";
	size_t all, of_files, page = (size_t)sysconf(_SC_PAGESIZE);
	if (pread(statm, text, sizeof(text) - 1, 0) <= 0 ||
	    sscanf(text, "%*u %zu %zu", &all, &of_files) != 2)
		return (struct resident_bytes){0};
	return (struct resident_bytes){all * page, of_files * page};
}

void residence_release(struct ingest *ingest)
{
	vec_each(file, &ingest->kept_files)
		input_file_release(file, 0, file->size);
	vec_each(file, &ingest->files)
		if (file->native)
			native_file_release_code(file->native);
	ingest->least_resident_bytes = resident_now().of_files;
}

void residence_limit(struct ingest *ingest, unsigned reach)
{
	ingest->unchecked_reach += reach;
	if (ingest->unchecked_reach < REACH_PER_CHECK)
		return;
	ingest->unchecked_reach = 0;
	struct resident_bytes resident = resident_now();
	ingest->least_resident_bytes = MIN_OF(ingest->least_resident_bytes, resident.of_files);
	size_t growth = resident.of_files - ingest->least_resident_bytes;
	if (ingest->history.pages.count
	            ? growth <= MAX_LIVE_GROWTH_BYTES || resident.all <= MODEST_LIVE_BYTES
	            : growth <= MAX_GROWTH_BYTES)
		return;
	residence_release(ingest);
	if (ingest->bare_resident_bytes &&
	    ingest->least_resident_bytes > ingest->bare_resident_bytes + MAX_TABLE_BYTES)
		residence_release_all(ingest);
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
	ingest->bare_resident_bytes = ingest->least_resident_bytes;
}
