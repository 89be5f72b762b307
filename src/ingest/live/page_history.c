#include "ingest/live/page_history.h"

#include "base/containers/sort.h"

#include <string.h>

enum {
	MAX_CHANGES_PER_COPY = 64
};

static struct id_map *pages_of(struct page_history *history, uint32_t pid)
{
	uint32_t *slot = id_map_slot(&history->process_by_pid, pid);
	if (*slot == NO_ID) {
		*slot = (uint32_t)history->page_by_number.count;
		vec_push(&history->page_by_number, (struct id_map){0});
	}
	return &history->page_by_number.items[*slot];
}

static uint32_t find_page(const struct page_history *history, uint32_t pid, uint64_t address)
{
	uint32_t process = id_map_get(&history->process_by_pid, pid);
	return process == NO_ID
	               ? NO_ID
	               : id_map_get(&history->page_by_number.items[process], address / MEMORY_PAGE);
}

static void copy_version(const struct page_version *version, size_t offset, uint8_t *out,
                         size_t size)
{
	const struct page_version *step = version;
	while (step->size != MEMORY_PAGE)
		step--;
	for (; step <= version; step++) {
		size_t start = MAX_OF(offset, step->offset);
		size_t end = MIN_OF(offset + size, (size_t)step->offset + step->size);
		if (start < end)
			memcpy(out + (start - offset), step->bytes + (start - step->offset),
			       end - start);
	}
}

static void add_version(struct page_history *history, struct page_versions *page,
                        struct page_version version, bool is_lasting)
{
	uint8_t content[MEMORY_PAGE];
	if (page->all.count) {
		struct page_version *last = vec_last(&page->all);
		version.first_ns = version.last_ns = MAX_OF(version.first_ns, last->last_ns);
		copy_version(last, version.offset, content, version.size);
		if (!memcmp(content, version.bytes, version.size)) {
			last->last_ns = version.last_ns;
			return;
		}
		if (page->all.count % MAX_CHANGES_PER_COPY == 0) {
			copy_version(last, 0, content, MEMORY_PAGE);
			memcpy(content + version.offset, version.bytes, version.size);
			version.bytes = content;
			version.offset = 0;
			version.size = MEMORY_PAGE;
			is_lasting = false;
		}
	}
	if (!is_lasting)
		version.bytes = arena_copy(&history->bytes, version.bytes, version.size);
	vec_push(&page->all, version);
}

void page_history_add(struct page_history *history, const struct memory_event *event)
{
	uint64_t time_ns = MIN_OF(event->time_ns, END_OF_TIME - 1);
	for (uint32_t done = 0, size; done < event->size; done += size) {
		uint64_t address = event->address + done;
		uint32_t offset = address % MEMORY_PAGE;
		size = MIN_OF(event->size - done, MEMORY_PAGE - offset);
		uint32_t *slot = id_map_slot(pages_of(history, event->pid), address / MEMORY_PAGE);
		if (*slot == NO_ID && size != MEMORY_PAGE)
			continue;
		if (*slot == NO_ID) {
			*slot = (uint32_t)history->pages.count;
			vec_push(&history->pages, (struct page_versions){0});
		}
		add_version(history, &history->pages.items[*slot],
		            (struct page_version){time_ns, time_ns, event->bytes + done,
		                                  (uint16_t)offset, (uint16_t)size},
		            event->is_in_kept_file);
	}
}

struct page_moment page_history_around(const struct page_history *history, struct page_query query)
{
	uint32_t id = find_page(history, query.pid, query.address);
	if (id == NO_ID || query.life.from >= query.life.until)
		return (struct page_moment){0};
	const struct page_version *versions = history->pages.items[id].all.items;
	size_t count = history->pages.items[id].all.count;
	uint64_t time_ns = MIN_OF(MAX_OF(query.time_ns, query.life.from), query.life.until - 1);
	size_t low = COUNT_LEADING(i, count, versions[i].first_ns <= time_ns);
	struct page_moment moment = {0};
	if (low && versions[low - 1].last_ns >= query.life.from)
		moment.before = &versions[low - 1];
	if (low < count && versions[low].first_ns < query.life.until)
		moment.after = &versions[low];
	return moment;
}

size_t page_history_read(const struct page_history *history, struct page_query query, void *out,
                         size_t size, struct span *valid)
{
	size_t copied = 0;
	for (size_t done = 0, part; done < size; done += part, query.address += part) {
		size_t offset = query.address % MEMORY_PAGE;
		part = MIN_OF(size - done, MEMORY_PAGE - offset);
		struct page_moment moment = page_history_around(history, query);
		if (!moment.before && !moment.after)
			continue;
		if (valid)
			span_narrow(valid, moment.before ? moment.before->first_ns : 0,
			            moment.after ? moment.after->first_ns : END_OF_TIME);
		copy_version(moment.before ? moment.before : moment.after, offset,
		             (uint8_t *)out + done, part);
		copied += part;
	}
	return copied;
}

static bool changes_around(const struct page_history *history, struct page_query query, size_t size)
{
	struct page_moment moment = page_history_around(history, query);
	if (!moment.before || !moment.after || query.time_ns <= moment.before->last_ns)
		return false;
	uint8_t old[MEMORY_PAGE], new[MEMORY_PAGE];
	copy_version(moment.before, query.address % MEMORY_PAGE, old, size);
	copy_version(moment.after, query.address % MEMORY_PAGE, new, size);
	return memcmp(old, new, size) != 0;
}

enum reading_standing page_history_standing(const struct page_history *history,
                                            struct page_query query, size_t size,
                                            uint64_t sample_ns)
{
	enum reading_standing standing = READING_CURRENT;
	for (size_t done = 0, part; done < size; done += part, query.address += part) {
		part = MIN_OF(size - done, MEMORY_PAGE - query.address % MEMORY_PAGE);
		struct page_moment moment = page_history_around(history, query);
		const struct page_version *copied = moment.before ?: moment.after;
		if (copied && copied->first_ns > sample_ns)
			return READING_LATE;
		struct page_query at_sample = {query.pid, query.life, query.address, sample_ns};
		// Equal readings before the code's load and after the sample prove nothing about
		// the time between: a loop that compiles and frees code restores a page again and
		// again.
		bool is_unseen =
			copied && copied->first_ns < query.life.from && copied->last_ns > sample_ns;
		if (is_unseen || changes_around(history, at_sample, part))
			standing = READING_OUTDATED;
	}
	return standing;
}

void page_history_deinit(struct page_history *history)
{
	vec_each(page, &history->pages)
		vec_deinit(&page->all);
	vec_deinit(&history->pages);
	vec_each(pages, &history->page_by_number)
		id_map_deinit(pages);
	vec_deinit(&history->page_by_number);
	id_map_deinit(&history->process_by_pid);
	arena_deinit(&history->bytes);
}
