#include "record/sampler/perf_drain.h"

#include "record/sampler/raw_sample.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	// Beyond this, records stay in the rings, and the kernel counts those that do not fit.
	MAX_TAKEN_BYTES = 128 << 20,
	PAUSE_MS = 10,
};

static void take_record(const struct perf_event_header *record, void *context)
{
	struct perf_drain *drain = context;
	if (record->type == PERF_RECORD_SAMPLE)
		raw_sample_append_trimmed(&drain->taken, drain->attr, record);
	else
		buffer_append(&drain->taken, record, record->size);
}

// Takes out the kernel's id, which starts a sample and ends any other record, so that records have
// one layout however many events there are.
static void take_record_with_id(const struct perf_event_header *record, void *context)
{
	struct perf_drain *drain = context;
	struct perf_event_header header = *record;
	header.size -= sizeof(uint64_t);
	const uint64_t *body = (const uint64_t *)(record + 1);
	if (record->type == PERF_RECORD_SAMPLE)
		header.misc |= (uint16_t)(id_map_get(&drain->event_by_id, *body++)
		                                  << SAMPLE_MISC_EVENT_SHIFT &
		                          SAMPLE_MISC_EVENT);
	buffer_truncate(&drain->without_id, 0);
	buffer_append(&drain->without_id, &header, sizeof(header));
	buffer_append(&drain->without_id, body, header.size - sizeof(header));
	take_record((const struct perf_event_header *)drain->without_id.data, drain);
}

static void empty_rings(struct perf_drain *drain)
{
	struct epoll_event ready[64];
	epoll_wait(drain->ready_fd, ready, COUNT_OF(ready), 0);
	vec_each(ring, drain->rings)
		perf_ring_each(ring, &drain->scratch,
		               drain->has_ids ? take_record_with_id : take_record, drain);
}

static void run(void *context)
{
	struct perf_drain *drain = context;
	// If no thread could be made, the recorder's own reads have to do.
	if (pthread_equal(pthread_self(), drain->owner))
		return;
	struct pollfd ready[] = {{.fd = drain->stop_fd, .events = POLLIN},
	                         {.fd = drain->ready_fd, .events = POLLIN}};
	while (!ready[0].revents) {
		pthread_mutex_lock(&drain->lock);
		bool has_room = drain->taken.size < MAX_TAKEN_BYTES;
		if (has_room)
			empty_rings(drain);
		pthread_mutex_unlock(&drain->lock);
		poll(ready, has_room ? 2 : 1, has_room ? -1 : PAUSE_MS);
	}
}

void perf_drain_init(struct perf_drain *drain, struct perf_rings *rings,
                     const struct perf_event_attr *attr, bool has_ids, bool wants_thread)
{
	*drain = (struct perf_drain){.rings = rings,
	                             .attr = attr,
	                             .has_ids = has_ids,
	                             .ready_fd = epoll_create1(EPOLL_CLOEXEC),
	                             .stop_fd = wants_thread ? eventfd(0, EFD_CLOEXEC) : -1,
	                             .owner = pthread_self()};
	pthread_mutex_init(&drain->lock, NULL);
	vec_each(ring, rings)
		epoll_ctl(drain->ready_fd, EPOLL_CTL_ADD, ring->fd,
		          &(struct epoll_event){.events = EPOLLIN | EPOLLET});
	if (drain->stop_fd >= 0)
		background_start(&drain->thread, run, drain);
}

bool perf_drain_add_event(struct perf_drain *drain, int fd, uint32_t index)
{
	uint64_t id;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
		return false;
	pthread_mutex_lock(&drain->lock);
	*id_map_slot(&drain->event_by_id, id) = index;
	pthread_mutex_unlock(&drain->lock);
	return true;
}

static void swap_buffers(struct buffer *a, struct buffer *b)
{
	struct buffer spare = *a;
	*a = *b;
	*b = spare;
}

void perf_drain_read(struct perf_drain *drain, struct buffer *out)
{
	pthread_mutex_lock(&drain->lock);
	if (out->size || !drain->taken.size) {
		buffer_append(out, drain->taken.data, drain->taken.size);
		buffer_truncate(&drain->taken, 0);
	} else {
		swap_buffers(out, &drain->taken);
	}
	// The caller's buffer takes the place of ours meanwhile, so stacks are copied only once.
	swap_buffers(out, &drain->taken);
	empty_rings(drain);
	swap_buffers(out, &drain->taken);
	pthread_mutex_unlock(&drain->lock);
}

void perf_drain_deinit(struct perf_drain *drain)
{
	if (!drain->rings)
		return;
	if (drain->stop_fd >= 0) {
		eventfd_write(drain->stop_fd, 1);
		background_wait(&drain->thread);
		close(drain->stop_fd);
	}
	close(drain->ready_fd);
	pthread_mutex_destroy(&drain->lock);
	buffer_deinit(&drain->taken);
	buffer_deinit(&drain->scratch);
	buffer_deinit(&drain->without_id);
	id_map_deinit(&drain->event_by_id);
}
