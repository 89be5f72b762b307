// What a stopped thread's file descriptor refers to, as far as that decides when a call returns.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

enum file_kind {
	FILE_OTHER,
	FILE_PIPE,
	FILE_ENDLESS, // /dev/zero, /dev/full, /dev/random or /dev/urandom.
	FILE_DEVICE,
	FILE_UNIX_STREAM,
	FILE_TCP,
};

struct open_file {
	enum file_kind kind;
	// The rest is known for streams and terminals, where the kernel lets us copy a descriptor.
	// Otherwise it is zero, and `copy` is -1.
	int copy;
	bool has_error; // The next call on it would report that error, and clear it.
	uint64_t available; // Bytes that a read would get without waiting.
	uint64_t minimum; // Bytes that a read waits for: SO_RCVLOWAT, or a terminal's VMIN.
	uint64_t patience_ns; // How long it waits for each further byte (VTIME); 0 is for ever.
};

void open_file_init(struct open_file *file, pid_t tid, uint64_t fd);
void open_file_deinit(struct open_file *file);

// On any other socket, a short read is a whole message.
static inline bool open_file_is_stream(const struct open_file *file)
{
	return file->kind == FILE_TCP || file->kind == FILE_UNIX_STREAM;
}

// For a Unix stream: how many bytes, up to `limit`, a read would now get, and how many descriptors
// would come with them. Nothing is taken from the socket.
uint64_t open_file_peek(const struct open_file *file, uint64_t limit, size_t *descriptor_count);
// The descriptors among a received message's control data, or NULL.
const struct cmsghdr *message_descriptors(struct msghdr *message);
