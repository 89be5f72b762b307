#include "record/spool/live_memory.h"

#include "base/clock.h"
#include "ingest/rules.h"
#include "model/names/mapping_path.h"
#include "record/spool/live_process.h"

enum {
	// A function may reach this far from the page in which it was sampled.
	MAX_NEIGHBOURS = 16,
	MAX_STUB_HOPS = 4,
	MAX_REREADS = 3,
	// A page is written whole this often, so that readers need not go far back.
	CHANGES_PER_COPY = 32,
	CONFIRMATION_SIZE = 8,
	RECENT_PAGES = 512,
	// A page with this many samples since its last reading is read at once.
	MAX_UNCHECKED_SAMPLES = 16,
	// This limits the copies to 256 MiB for each process.
	MAX_PAGES = 65536,
	// Scans are put off by at most this fraction of the time since the process's first.
	SCAN_DELAY_SHARE = 16,
};

#define CALLER_INTERVAL_NS (50 * NS_PER_MS)
#define STABLE_INTERVAL_NS NS_PER_SECOND
#define MAX_SCAN_DELAY_NS (60 * NS_PER_MS)
#define FIRST_SCAN_INTERVAL_NS (4 * NS_PER_MS)

struct pending_page {
	uint32_t process;
	uint64_t address;
};

struct change {
	struct live_page *page;
	uint32_t offset, size;
};

struct live_memory {
	live_memory_writer *write;
	void *context;
	VEC(struct live_process) processes;
	struct id_map process_by_pid;
	VEC(struct pending_page) pending;
	// Callers' pages that were noted since the last poll, to spare most lookups.
	struct pending_page recent[RECENT_PAGES];
	VEC(struct change) changes;
	char *warning;
};

struct live_memory *live_memory_create(live_memory_writer *write, void *context)
{
	struct live_memory *live = xcalloc(1, sizeof(*live));
	live->write = write;
	live->context = context;
	return live;
}

static uint32_t process_id(struct live_memory *live, uint32_t pid)
{
	uint32_t *slot = id_map_slot(&live->process_by_pid, pid);
	if (*slot == NO_ID) {
		*slot = (uint32_t)live->processes.count;
		vec_push(&live->processes, (struct live_process){.pid = pid, .reader = pid});
	}
	return *slot;
}

static void note_address(struct live_memory *live, uint32_t id, uint64_t address, bool is_running)
{
	struct live_process *process = &live->processes.items[id];
	address -= address % MEMORY_PAGE;
	struct pending_page *recent = &live->recent[address / MEMORY_PAGE % RECENT_PAGES];
	if (!is_running && recent->process == id && recent->address == address)
		return;
	*recent = (struct pending_page){id, address};
	// Broken frame chains give callers anywhere, and native callers are read from their files.
	if (process->pages.count >= MAX_PAGES ||
	    (!is_running && live_process_kind(process, address) >= CODE_NATIVE))
		return;
	struct live_page *page = live_process_page(process, address);
	page->unchecked_samples += is_running;
	if (!page->is_pending && !page->awaits_scan)
		vec_push(&live->pending, *recent);
	page->is_pending = true;
}

void live_memory_note_sample(struct live_memory *live, const struct sample_event *sample)
{
	uint32_t id = process_id(live, sample->pid);
	if (!sample->in_kernel)
		note_address(live, id, sample->ip, true);
	for (uint32_t i = sample->kernel_callers; i < sample->caller_count; i++)
		note_address(live, id, sample->callers[i] - 1, false);
}

void live_memory_note_mapping(struct live_memory *live, const struct mapping_event *mapping)
{
	const char *name = path_base_name(mapping->path);
	// Some JITs back their heap with a temporary file.
	bool is_generated = mapping_is_anonymous(mapping->path) ||
	                    starts_with(mapping->path, "/dev/shm/") ||
	                    (ends_with(name, " (deleted)") && !strstr(name, ".so"));
	uint32_t id = process_id(live, mapping->pid);
	struct live_process *process = &live->processes.items[id];
	process->has_jitdump |= starts_with(name, "jit-") && ends_with(name, ".dump");
	process->last_mapping_ns = MAX_OF(process->last_mapping_ns, mapping->time_ns);
	live_process_map(process,
	                 (struct code_range){mapping->address, mapping->address + mapping->size,
	                                     is_generated                   ? CODE_GENERATED
	                                     : mapping_is_precompiled(name) ? CODE_ASSEMBLY
	                                                                    : CODE_NATIVE});
}

static void write_span(struct live_memory *live, uint32_t pid, struct change span, uint64_t time_ns)
{
	span.page->written_ns = time_ns;
	live->write(live->context,
	            &(struct memory_event){time_ns, pid, span.page->address + span.offset,
	                                   span.size, span.page->bytes + span.offset});
}

// Records that the page was still unchanged at its last reading, by writing its first bytes again.
static void confirm(struct live_memory *live, uint32_t pid, struct live_page *page)
{
	if (page->bytes && page->read_ns > page->written_ns)
		write_span(live, pid, (struct change){page, 0, CONFIRMATION_SIZE}, page->read_ns);
}

static void confirm_all(struct live_memory *live, const struct live_process *process)
{
	vec_each(page, &process->pages)
		confirm(live, process->pid, *page);
}

void live_memory_note_task(struct live_memory *live, const struct task_event *task)
{
	// A process outlives its main thread for as long as it has others.
	if (task->change == TASK_NAME || task->change == TASK_EXIT || task->pid != task->tid)
		return;
	uint32_t id = process_id(live, task->pid);
	uint32_t parent = id_map_get(&live->process_by_pid, task->parent_pid);
	struct live_process *process = &live->processes.items[id];
	confirm_all(live, process);
	live_process_forget_pages(process);
	process->denied_errno = 0;
	process->reader = process->pid;
	// Events from different CPUs come out of order.
	if (process->last_mapping_ns > task->time_ns)
		return;
	vec_deinit(&process->ranges);
	process->has_jitdump = false;
	if (task->change == TASK_FORK && parent != NO_ID && parent != id)
		vec_each(range, &live->processes.items[parent].ranges)
			vec_push(&process->ranges, *range);
}

void live_memory_note_end(struct live_memory *live, uint32_t pid)
{
	uint32_t id = process_id(live, pid);
	struct live_process *process = &live->processes.items[id];
	confirm_all(live, process);
	live_process_deinit(process);
}

bool live_memory_has_jitdump(const struct live_memory *live, uint32_t pid)
{
	uint32_t id = id_map_get(&live->process_by_pid, pid);
	return id != NO_ID && live->processes.items[id].has_jitdump;
}

static struct change changed_span(struct live_page *page, const uint8_t *fresh)
{
	uint32_t start = 0, end = MEMORY_PAGE;
	if (page->bytes && ++page->change_count % CHANGES_PER_COPY) {
		while (page->bytes[start] == fresh[start])
			start++;
		while (page->bytes[end - 1] == fresh[end - 1])
			end--;
	}
	return (struct change){page, start, end - start};
}

// True if it is new or changed. The change waits for write_changes.
static bool read_page(struct live_memory *live, struct live_process *process,
                      struct live_page *page)
{
	uint8_t fresh[MEMORY_PAGE];
	uint64_t before_ns = monotonic_ns();
	if (!live_process_read(process, page->address, fresh, sizeof(fresh)))
		return false;
	page->unchecked_samples = 0;
	if (page->bytes && !memcmp(page->bytes, fresh, sizeof(fresh))) {
		page->read_ns = before_ns;
		// This is written now and then, so that little is lost if we are killed.
		if (before_ns - page->written_ns >= STABLE_INTERVAL_NS)
			confirm(live, process->pid, page);
		return false;
	}
	confirm(live, process->pid, page);
	vec_push(&live->changes, changed_span(page, fresh));
	if (!page->bytes)
		page->bytes = xmalloc(sizeof(fresh));
	memcpy(page->bytes, fresh, sizeof(fresh));
	page->scan_ns = page->scan_interval_ns = 0;
	page->changed_ns = before_ns;
	return true;
}

// True if any of the changed pages has changed yet again.
static bool reread_changes(struct live_memory *live, struct live_process *process)
{
	bool has_changed = false;
	vec_each(change, &live->changes) {
		uint8_t fresh[MEMORY_PAGE];
		if (!live_process_read(process, change->page->address, fresh, sizeof(fresh)) ||
		    !memcmp(change->page->bytes, fresh, sizeof(fresh)))
			continue;
		memcpy(change->page->bytes, fresh, sizeof(fresh));
		*change = (struct change){change->page, 0, MEMORY_PAGE};
		has_changed = true;
	}
	return has_changed;
}

// Pages that changed together get one time stamp, so that no reader sees half of a new function.
// The stamp is taken between two equal readings. Otherwise stale bytes could be attributed to code
// that was loaded meanwhile.
static void write_changes(struct live_memory *live, struct live_process *process)
{
	if (!live->changes.count)
		return;
	uint64_t time_ns;
	int rereads = 0;
	do
		time_ns = monotonic_ns();
	while (reread_changes(live, process) && ++rereads < MAX_REREADS);
	vec_each(change, &live->changes) {
		change->page->read_ns = time_ns;
		write_span(live, process->pid, *change, time_ns);
	}
	live->changes.count = 0;
}

static bool is_blank(const uint8_t *bytes, size_t size)
{
	return !memcmp(bytes, bytes + 1, size - 1);
}

// Reads the adjoining pages, as long as code may continue into them and they are new or changed.
static void read_neighbours(struct live_memory *live, struct live_process *process,
                            struct live_page *page, bool upwards)
{
	// With a jitdump one page is enough, since the dump has the rest of the function.
	for (int left = process->has_jitdump ? 1 : MAX_NEIGHBOURS; left > 0; left--) {
		uint64_t address = upwards ? page->address + MEMORY_PAGE : page->address - 1;
		if (is_blank(page->bytes + (upwards ? MEMORY_PAGE / 2 : 0), MEMORY_PAGE / 2) ||
		    live_process_kind(process, address) != CODE_GENERATED)
			return;
		page = live_process_page(process, address);
		if (!read_page(live, process, page))
			return;
	}
}

struct target_search {
	struct live_memory *live;
	struct live_process *process;
	uint64_t stale_ns; // Pages last read before this are read again.
	struct live_page *page;
	struct destination previous; // A call with prefixes is reported once for each.
};

// Copies as much as its page holds, and returns how much that was.
static size_t fetch(const struct target_search *search, uint64_t address, void *out, size_t size)
{
	if (search->process->pages.count >= MAX_PAGES)
		return 0;
	struct live_page *page = live_process_page(search->process, address);
	if (!page->bytes || page->read_ns < search->stale_ns)
		read_page(search->live, search->process, page);
	write_changes(search->live, search->process);
	size = page->bytes ? MIN_OF(size, page->address + MEMORY_PAGE - address) : 0;
	if (size)
		memcpy(out, page->bytes + address % MEMORY_PAGE, size);
	return size;
}

// A page of data is copied only once it is seen to hold a pointer to code.
static bool read_cell(const struct target_search *search, uint64_t cell, uint64_t *value)
{
	struct live_process *process = search->process;
	if (!live_process_known_page(process, cell) &&
	    (cell % sizeof(*value) || !live_process_read(process, cell, value, sizeof(*value)) ||
	     live_process_kind(process, *value) == CODE_UNMAPPED))
		return false;
	return fetch(search, cell, value, sizeof(*value)) == sizeof(*value);
}

// Most calls lead straight to a function, which a jitdump describes, or to a stub that only its
// cell redirects. Such code is worth reading again only in case other code has since taken its
// place, which is rare.
static bool recall_stub(const struct target_search *search, uint64_t address,
                        struct destination *out)
{
	const struct live_page *page = live_process_known_page(search->process, address);
	size_t offset = address % MEMORY_PAGE;
	if (!search->process->has_jitdump || !page || offset + MAX_CALL_SEQUENCE > MEMORY_PAGE ||
	    page->read_ns + STABLE_INTERVAL_NS < search->stale_ns)
		return false;
	struct code_span code = {ARCH_HOST, page->bytes + offset, MAX_CALL_SEQUENCE, address};
	*out = rules_read_stub(code, 0).destination;
	return !is_blank(code.bytes, sizeof(uint32_t)) &&
	       (!out->kind || out->kind == DESTINATION_CELL);
}

// Where the code at the address passes control on to; nowhere if it is no stub.
static struct destination read_stub(const struct target_search *search, uint64_t address)
{
	struct destination known;
	if (recall_stub(search, address, &known))
		return known;
	uint8_t bytes[MAX_CALL_SEQUENCE];
	size_t size = fetch(search, address, bytes, sizeof(bytes));
	if (size && size < sizeof(bytes))
		size += fetch(search, address + size, bytes + size, sizeof(bytes) - size);
	return rules_read_stub((struct code_span){ARCH_HOST, bytes, size, address}, 0).destination;
}

// Returns whether the way leads through a cell or a stub.
static bool follow_destination(const struct target_search *search, struct destination next)
{
	bool is_detour = false;
	for (int hops = 0; hops < MAX_STUB_HOPS && next.kind; hops++) {
		uint64_t address = next.value;
		is_detour |= hops || next.kind == DESTINATION_CELL;
		if (next.kind == DESTINATION_CELL ? !read_cell(search, next.value, &address)
		                                  : next.kind != DESTINATION_DIRECT)
			break;
		if (live_process_kind(search->process, address) != CODE_GENERATED)
			break;
		next = read_stub(search, address);
	}
	return is_detour;
}

static void follow_site(void *context, const struct call_site *site)
{
	struct target_search *search = context;
	struct destination to = site->destination;
	if (to.kind == search->previous.kind && to.value == search->previous.value)
		return;
	search->previous = to;
	if (follow_destination(search, to))
		vec_push(&search->page->detours, to);
}

static void scan_page(struct target_search *search)
{
	struct live_page *page = search->page;
	uint8_t bytes[MEMORY_PAGE + MAX_CALL_SEQUENCE];
	struct code_span code = {ARCH_HOST, bytes, MEMORY_PAGE, page->address};
	const struct live_page *next =
		live_process_known_page(search->process, page->address + MEMORY_PAGE);
	memcpy(bytes, page->bytes, MEMORY_PAGE);
	if (next) {
		memcpy(bytes + MEMORY_PAGE, next->bytes, MAX_CALL_SEQUENCE);
		code.size = sizeof(bytes);
	}
	page->detours.count = 0;
	call_sites_scan(code, follow_site, search);
}

// Reads what the calls in a page lead to. A cell, which holds the address for an indirect call, is
// filled in at the first call. So a hot page's detours are followed again at growing intervals.
static void read_targets(struct live_memory *live, struct live_process *process,
                         struct live_page *page, uint64_t now_ns)
{
	struct target_search search = {live, process, now_ns - page->scan_interval_ns / 2, page};
	uint64_t changed_ns = page->changed_ns;
	if (page->scan_ns)
		vec_each(detour, &page->detours)
			follow_destination(&search, *detour);
	else
		scan_page(&search);
	// A page may be among its own targets, and so have been read anew.
	if (page->changed_ns != changed_ns)
		return;
	page->scan_interval_ns = MIN_OF(MAX_OF(page->scan_interval_ns * 4, FIRST_SCAN_INTERVAL_NS),
	                                STABLE_INTERVAL_NS);
	page->scan_ns = page->detours.count ? now_ns + page->scan_interval_ns : UINT64_MAX;
}

// How long to wait before a page is read again.
static uint64_t reading_interval(const struct live_process *process, const struct live_page *page,
                                 bool is_generated)
{
	if (!is_generated)
		return STABLE_INTERVAL_NS;
	// A jitdump announces new code, so a page that has settled is worth checking only as often
	// as it is sampled. Without one, the readings are all the evidence there is.
	uint64_t settled_ns = process->has_jitdump ? (page->read_ns - page->changed_ns) / 2 : 0;
	settled_ns = MIN_OF(settled_ns, STABLE_INTERVAL_NS);
	if (!page->unchecked_samples)
		return MAX_OF(settled_ns, CALLER_INTERVAL_NS);
	return page->unchecked_samples < MAX_UNCHECKED_SAMPLES ? settled_ns : 0;
}

static void read_with_neighbours(struct live_memory *live, struct live_process *process,
                                 struct live_page *page, bool is_generated)
{
	// A page that has not been scanned is new to us, or was read only as another's neighbour.
	bool is_fresh = read_page(live, process, page) || !page->scan_ns;
	if (page->bytes && is_fresh && is_generated) {
		read_neighbours(live, process, page, false);
		read_neighbours(live, process, page, true);
	}
	write_changes(live, process);
}

// Pages share most of their call targets, which are read only once if the pages are scanned
// together.
static bool take_turn_to_scan(struct live_process *process, uint64_t now_ns)
{
	process->first_scan_ns = process->first_scan_ns ?: now_ns;
	uint64_t delay_ns =
		MIN_OF((now_ns - process->first_scan_ns) / SCAN_DELAY_SHARE, MAX_SCAN_DELAY_NS);
	if (now_ns != process->last_scan_ns && now_ns < process->last_scan_ns + delay_ns)
		return false;
	process->last_scan_ns = now_ns;
	return true;
}

static void visit_page(struct live_memory *live, struct live_process *process,
                       struct live_page *page, uint64_t now_ns, bool is_last)
{
	enum code_kind kind = live_process_kind(process, page->address);
	bool is_generated = kind == CODE_GENERATED || kind == CODE_UNMAPPED;
	if (!page->bytes || is_last ||
	    (page->is_pending &&
	     now_ns >= page->read_ns + reading_interval(process, page, is_generated))) {
		read_with_neighbours(live, process, page, is_generated);
		page->awaits_scan |=
			page->bytes && kind != CODE_NATIVE && (is_last || now_ns >= page->scan_ns);
	}
	page->is_pending = false;
	if (page->awaits_scan && (is_last || take_turn_to_scan(process, now_ns))) {
		read_targets(live, process, page, now_ns);
		page->awaits_scan = false;
	}
}

static void visit_pending(struct live_memory *live, uint64_t now_ns, bool is_last)
{
	size_t kept = 0;
	vec_each(pending, &live->pending) {
		struct live_process *process = &live->processes.items[pending->process];
		uint32_t id = id_map_get(&process->page_by_address, pending->address / MEMORY_PAGE);
		if (id == NO_ID)
			continue;
		struct live_page *page = process->pages.items[id];
		visit_page(live, process, page, now_ns, is_last);
		if (page->awaits_scan)
			live->pending.items[kept++] = *pending;
		if (process->denied_errno && !live->warning)
			live->warning =
				xasprintf("cannot read the memory of process %u (%s), so its code "
			                  "is shown as the "
			                  "runtime described it; see kernel.yama.ptrace_scope",
			                  process->pid, strerror(process->denied_errno));
	}
	live->pending.count = kept;
	memset(live->recent, 0, sizeof(live->recent));
}

void live_memory_poll(struct live_memory *live, uint64_t now_ns)
{
	visit_pending(live, now_ns, false);
}

void live_memory_flush(struct live_memory *live, uint64_t now_ns)
{
	visit_pending(live, now_ns, true);
	vec_each(process, &live->processes)
		confirm_all(live, process);
}

void live_memory_release(struct live_memory *live)
{
	vec_each(process, &live->processes)
		live_process_forget_pages(process);
}

const char *live_memory_warning(const struct live_memory *live)
{
	return live->warning;
}

void live_memory_destroy(struct live_memory *live)
{
	if (!live)
		return;
	vec_each(process, &live->processes)
		live_process_deinit(process);
	vec_deinit(&live->processes);
	vec_deinit(&live->pending);
	vec_deinit(&live->changes);
	id_map_deinit(&live->process_by_pid);
	free(live->warning);
	free(live);
}
