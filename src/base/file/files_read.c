#include "base/file/files_read.h"

#include "base/containers/map.h"

#include <pthread.h>
#include <sys/stat.h>

// The time distinguishes a file from a later one that reuses its inode number.
struct identity {
	uint64_t device, inode;
	struct timespec modified;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct string_map files;
static bool has_begun;

void files_read_begin(void)
{
	has_begun = true;
}

// Returns whether the file was noted before.
static bool look_up(const struct stat *status, bool add)
{
	struct identity identity = {status->st_dev, status->st_ino, status->st_mtim};
	pthread_mutex_lock(&lock);
	uint32_t *slot = string_map_slot(&files, (const char *)&identity, sizeof(identity));
	bool was_noted = *slot != NO_ID;
	if (add)
		*slot = 0;
	pthread_mutex_unlock(&lock);
	return was_noted;
}

void files_read_add(int fd)
{
	struct stat status;
	if (has_begun && !fstat(fd, &status) && S_ISREG(status.st_mode))
		look_up(&status, true);
}

bool files_read_include(const char *path)
{
	struct stat status;
	return !stat(path, &status) && look_up(&status, false);
}
