#include "ingest/spool/save_ahead.h"

#include "base/clock.h"
#include "ingest/spool/reader.h"
#include "store/detail_stash.h"
#include "store/store.h"

enum {
	MAX_RESTARTS = 3,
	// A round takes about 200 ns for each item that it places anew, and this keeps that to a
	// fortieth of the time.
	ROUND_NS_PER_ITEM = 8000,
};

// The recorder takes less than 100 ms to write its own records, and to copy a runtime's.
#define LAG_NS (300 * NS_PER_MS)
#define SHORTEST_ROUND_NS (250 * NS_PER_MS)

struct save_ahead {
	char *directory;
	struct spool_reader *reader; // NULL until it is needed.
	struct detail_stash *stash;
	int restarts;
	bool is_in_round;
	uint64_t next_round_ns;
};

struct save_ahead *save_ahead_create(const char *spool_directory)
{
	struct save_ahead *ahead = xcalloc(1, sizeof(*ahead));
	ahead->directory = xstrdup(spool_directory);
	return ahead;
}

static void forget_all(struct save_ahead *ahead)
{
	spool_reader_destroy(ahead->reader);
	detail_stash_destroy(ahead->stash);
	ahead->reader = NULL;
	ahead->stash = NULL;
}

static struct spool_reader *reader_of(struct save_ahead *ahead)
{
	if (!ahead->reader) {
		ahead->reader = spool_reader_create(
			ahead->directory, &(struct open_options){.is_own_recording = true});
		ahead->stash = detail_stash_create(ahead->directory);
	}
	return ahead->reader;
}

static void begin_round(struct save_ahead *ahead)
{
	// A runtime that was late once is given longer from then on.
	struct error *err = spool_reader_advance(reader_of(ahead), LAG_NS << 2 * ahead->restarts);
	uint64_t pause_ns = spool_reader_placed_items(ahead->reader) * ROUND_NS_PER_ITEM;
	ahead->next_round_ns = monotonic_ns() + MAX_OF(SHORTEST_ROUND_NS, pause_ns);
	ahead->is_in_round = !err;
	if (err) {
		forget_all(ahead);
		ahead->restarts++;
	}
	error_destroy(err);
}

int save_ahead_work(struct save_ahead *ahead)
{
	if (ahead->restarts > MAX_RESTARTS)
		return -1;
	uint64_t now_ns = monotonic_ns();
	if (ahead->is_in_round)
		ahead->is_in_round = spool_reader_work(ahead->reader, ahead->stash);
	else if (now_ns >= ahead->next_round_ns)
		begin_round(ahead);
	else
		return (int)((ahead->next_round_ns - now_ns) / NS_PER_MS) + 1;
	return 0;
}

struct error *save_ahead_finish(struct save_ahead *ahead, const char *path)
{
	struct spool_reader *reader = reader_of(ahead);
	struct profile *profile;
	TRY(spool_reader_finish(reader, ahead->stash, &profile));
	return store_save_stashed(profile, path, ahead->stash);
}
