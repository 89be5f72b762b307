// One profile's part of a page: `ProfileData` in web/types.d.ts.
#pragma once

#include "base/json.h"
#include "render/html/html.h"
#include "view/flame.h"

enum {
	HTML_FLAME_NODES = 50000,
	// Enough that the page, which rounds a share again, shows the digits that text does.
	HTML_SHARE_DECIMALS = 8,
};

struct html_profile {
	struct profile *profile;
	unsigned side; // 0, or 1 for the new profile of two.
	const struct flame *flame; // The page's, or NULL.
	const uint32_t *wanted; // Compilations whose code comes first.
	size_t wanted_count;
	bool only_wanted; // With their callees. Otherwise the hottest functions fill the page.
	bool is_one_of_two; // It gets less room.
	struct sited_stacks *stacks;
};

// Writes an object to `json`, and its blocks of code to `out`.
void html_write_profile(struct buffer *out, struct json *json, const struct html_profile *part,
                        const struct html_options *options);
// Writes the member "flame", unless the graph is empty.
void html_write_flame(struct json *json, const struct flame *flame);
// Writes an array of percentages, unless there are no columns. Accepts NULL.
void html_write_event_shares(struct json *json, const char *key, const struct event_shares *shares);
