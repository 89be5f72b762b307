#include "counters.h"

#include <string.h>

#define FAILED_CALLS "inliner.callSites/failed/"

static uint64_t hash_name(const char *name, size_t length)
{
	uint64_t hash = length;
	for (size_t at = 0; at < length; at += sizeof(hash)) {
		uint64_t word = 0;
		memcpy(&word, name + at, length - at < sizeof(word) ? length - at : sizeof(word));
		hash = mix_bits(hash ^ word);
	}
	return hash;
}

// The slot that holds the name, or else the empty one where it belongs.
static struct counter **find_slot(const struct counter_group *group, const char *name,
                                  size_t length, uint64_t hash)
{
	for (uint64_t at = hash;; at++) {
		struct counter **slot = &group->slots[at & (group->slot_count - 1)];
		if (!*slot || ((*slot)->hash == hash && (*slot)->length == length &&
		               !memcmp((*slot)->name, name, length)))
			return slot;
	}
}

static struct counter *find(const struct counter_group *group, const char *name, size_t length)
{
	return group->count ? *find_slot(group, name, length, hash_name(name, length)) : NULL;
}

static bool reserve_slots(struct counter_group *group, size_t more)
{
	size_t wanted = group->slot_count ? group->slot_count : 32;
	while (wanted < 2 * (group->count + more))
		wanted *= 2;
	if (wanted == group->slot_count)
		return true;
	struct pool pool = pool_like(&group->slot_pool);
	struct counter **slots = jitscope_pool_array(&pool, wanted, sizeof(void *));
	if (!slots)
		return false;
	jitscope_pool_release(&group->slot_pool);
	group->slot_pool = pool;
	group->slots = slots;
	group->slot_count = wanted;
	for (struct counter *counter = group->newest; counter; counter = counter->older)
		*find_slot(group, counter->name, counter->length, counter->hash) = counter;
	return true;
}

// Where the part of a name that starts at `at` ends: at a separator outside parentheses, or the
// NUL.
static size_t part_end(const char *name, size_t at)
{
	for (size_t depth = 0; name[at]; at++) {
		if (name[at] == '(')
			depth++;
		else if (name[at] == ')' && depth)
			depth--;
		else if ((name[at] == '/' || name[at] == ':') && !depth && at)
			break;
	}
	return at;
}

static void link_counter(struct counter_group *group, struct counter *counter,
                         struct counter *parent)
{
	counter->hash = hash_name(counter->name, counter->length);
	*find_slot(group, counter->name, counter->length, counter->hash) = counter;
	counter->number = group->count++;
	counter->older = group->newest;
	group->newest = counter;
	if (!parent)
		return;
	counter->parent = parent;
	counter->adds_to_parent = counter->name[parent->length] == '/';
	counter->next_sibling = parent->first_child;
	parent->first_child = counter;
}

// A counter and its missing ancestors, allocated but not yet in the tree, so that a call which
// needs two counters can have both or neither.
struct pending {
	struct counter *nearest; // The deepest that exists already.
	struct counter *missing;
	size_t missing_count;
};

static bool prepare(struct jitscope_counters *counters, struct counter_group *group,
                    const char *name, struct pending *pending)
{
	size_t length = strlen(name), count = 1, end = part_end(name, 0);
	*pending = (struct pending){find(group, name, length)};
	if (pending->nearest)
		return true;
	for (struct counter *known; (known = find(group, name, end)); end = part_end(name, end + 1))
		pending->nearest = known;
	for (size_t at = end; at < length; at = part_end(name, at + 1))
		count++;

	if (!reserve_slots(group, count))
		return false;
	struct counter *missing =
		jitscope_pool_array(&counters->pool, 1, count * sizeof(*missing) + length + 1);
	if (!missing)
		return false;
	const char *copy = memcpy(missing + count, name, length + 1);
	for (size_t i = 0; i < count; i++) {
		missing[i].name = copy;
		missing[i].length = i ? part_end(name, missing[i - 1].length + 1) : end;
	}
	pending->missing = missing;
	pending->missing_count = count;
	return true;
}

static struct counter *commit(struct counter_group *group, const struct pending *pending)
{
	struct counter *counter = pending->nearest;
	for (size_t i = 0; i < pending->missing_count; i++) {
		link_counter(group, &pending->missing[i], counter);
		counter = &pending->missing[i];
	}
	return counter;
}

// Adds to the static counter if there is an `amount`, and finds the dynamic one if there is an
// `address`.
static enum jitscope_status use_counters(struct jitscope_counters *counters, const char *name,
                                         const int64_t *amount, uint64_t **address)
{
	if (!name || !*name)
		return JITSCOPE_INVALID_ARGUMENT;
	bool is_static = amount && jitscope_counters_enabled(counters, JITSCOPE_STATIC, name);
	bool is_dynamic = address && jitscope_counters_enabled(counters, JITSCOPE_DYNAMIC, name);
	if (!is_static && !is_dynamic)
		return JITSCOPE_OK;

	struct counter_group *statics = &counters->groups[JITSCOPE_STATIC];
	struct counter_group *dynamics = &counters->groups[JITSCOPE_DYNAMIC];
	struct pending new_static, new_dynamic;
	pthread_mutex_lock(&counters->lock);
	bool ready = (!is_static || prepare(counters, statics, name, &new_static)) &&
	             (!is_dynamic || prepare(counters, dynamics, name, &new_dynamic));
	if (ready && is_static)
		commit(statics, &new_static)->own += *amount;
	if (ready && is_dynamic)
		*address = &commit(dynamics, &new_dynamic)->own;
	pthread_mutex_unlock(&counters->lock);
	return ready ? JITSCOPE_OK : JITSCOPE_NO_MEMORY;
}

enum jitscope_status jitscope_counters_create(const struct jitscope_counters_options *options,
                                              struct jitscope_counters **counters)
{
	if (!counters)
		return JITSCOPE_INVALID_ARGUMENT;
	*counters = NULL;
	struct jitscope_counters_options known;
	enum jitscope_status status = jitscope_copy_options(&known, sizeof(known), options);
	if (status)
		return status;
	struct pool pool;
	if (!jitscope_pool_init(&pool, known.allocator))
		return JITSCOPE_INVALID_ARGUMENT;
	struct jitscope_counters *made = POOL_NEW(&pool, struct jitscope_counters, 1);
	if (!made)
		return JITSCOPE_NO_MEMORY;

	const char *patterns[] = {known.static_pattern, known.dynamic_pattern};
	for (int kind = JITSCOPE_STATIC; kind <= JITSCOPE_DYNAMIC && !status; kind++) {
		made->groups[kind].slot_pool = pool_like(&pool);
		status = jitscope_pattern_init(&made->groups[kind].pattern, patterns[kind], &pool);
	}
	if (status) {
		jitscope_pool_release(&pool);
		return status;
	}
	made->pool = pool;
	pthread_mutex_init(&made->lock, NULL);
	*counters = made;
	return JITSCOPE_OK;
}

void jitscope_counters_destroy(struct jitscope_counters *counters)
{
	if (!counters)
		return;
	pthread_mutex_destroy(&counters->lock);
	jitscope_pool_release(&counters->groups[JITSCOPE_STATIC].slot_pool);
	jitscope_pool_release(&counters->groups[JITSCOPE_DYNAMIC].slot_pool);
	jitscope_pool_release(&counters->pool);
}

int jitscope_counters_enabled(const struct jitscope_counters *counters,
                              enum jitscope_counter_kind kind, const char *name)
{
	if (!counters || (unsigned)kind > JITSCOPE_DYNAMIC)
		return false;
	const struct pattern *pattern = &counters->groups[kind].pattern;
	return name ? jitscope_pattern_matches(pattern, name) : pattern->text != NULL;
}

enum jitscope_status jitscope_counters_add(struct jitscope_counters *counters, const char *name,
                                           int64_t amount)
{
	return use_counters(counters, name, &amount, NULL);
}

enum jitscope_status jitscope_counters_address(struct jitscope_counters *counters, const char *name,
                                               uint64_t **address)
{
	if (!address)
		return JITSCOPE_INVALID_ARGUMENT;
	*address = NULL;
	return use_counters(counters, name, NULL, address);
}

static void blank_unpaired(char *at, size_t length, int direction, char opening, char closing)
{
	size_t depth = 0;
	for (size_t i = 0; i < length; i++) {
		char *c = &at[direction > 0 ? i : length - 1 - i];
		if (*c == opening)
			depth++;
		else if (*c == closing && depth)
			depth--;
		else if (*c == closing)
			*c = '_';
	}
}

// Copies text that has to stay one part of a name. Returns the end of the copy.
static char *put_part(char *at, const char *text, bool in_parentheses)
{
	size_t length = stpcpy(at, text) - at;
	blank_unpaired(at, length, 1, '(', ')');
	blank_unpaired(at, length, -1, ')', '(');
	if (in_parentheses)
		return at + length;
	if (*at == '/' || *at == ':')
		*at = '_';
	for (size_t end = 0; (end = part_end(at, end)) < length;)
		at[end] = '_';
	return at + length;
}

enum jitscope_status jitscope_counters_failed_call(struct jitscope_counters *counters,
                                                   const char *reason, const char *compilation,
                                                   const char *tier, uint64_t **address)
{
	if (address)
		*address = NULL;
	if (!reason || !*reason || !compilation || !tier || !*tier)
		return JITSCOPE_INVALID_ARGUMENT;
	if (!jitscope_counters_enabled(counters, JITSCOPE_STATIC, NULL) &&
	    !jitscope_counters_enabled(counters, JITSCOPE_DYNAMIC, NULL))
		return JITSCOPE_OK;

	char usual[1024];
	size_t size =
		sizeof(FAILED_CALLS "/()/") + strlen(reason) + strlen(compilation) + strlen(tier);
	struct pool scratch = pool_like(&counters->pool);
	char *name = size <= sizeof(usual) ? usual : POOL_NEW(&scratch, char, size);
	if (!name)
		return JITSCOPE_NO_MEMORY;
	char *end = put_part(stpcpy(name, FAILED_CALLS), reason, false);
	end = put_part(stpcpy(end, "/("), compilation, true);
	put_part(stpcpy(end, ")/"), tier, false);

	enum jitscope_status status = use_counters(counters, name, &(int64_t){1}, address);
	jitscope_pool_release(&scratch);
	return status;
}

static uint64_t subtree_total(const struct counter *root)
{
	uint64_t total = 0;
	for (const struct counter *at = root;;) {
		bool counts = at == root || at->adds_to_parent;
		if (counts)
			total += counter_own(at);
		if (counts && at->first_child) {
			at = at->first_child;
			continue;
		}
		while (at != root && !at->next_sibling)
			at = at->parent;
		if (at == root)
			return total;
		at = at->next_sibling;
	}
}

int64_t jitscope_counters_value(struct jitscope_counters *counters, enum jitscope_counter_kind kind,
                                const char *name)
{
	if (!name || !jitscope_counters_enabled(counters, kind, NULL))
		return 0;
	pthread_mutex_lock(&counters->lock);
	const struct counter *counter = find(&counters->groups[kind], name, strlen(name));
	uint64_t total = counter ? subtree_total(counter) : 0;
	pthread_mutex_unlock(&counters->lock);
	return (int64_t)total;
}
