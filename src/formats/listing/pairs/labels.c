#include "formats/listing/pairs/labels.h"

#include "base/text.h"
#include "isa/x86/x86.h"

enum {
	SHORT_JUMP = 2,
	NEAR_JUMP = 5,
	NEAR_BRANCH = 6,
};

static void measure_x86(const char *text, const struct insn *insn, struct row_extent *row)
{
	// perf drops a nop's operands.
	if (!insn || insn->traits & (INSN_PADDING | INSN_UNKNOWN | INSN_NO_ADDRESS) ||
	    starts_with(text, "movabs")) {
		row->shortest = 1;
		row->extras = (1 << MAX_X86_SIZE) - 1;
	} else if (insn->flow != FLOW_CALL && insn->operand_count &&
	           insn->operands[0].kind == OPERAND_ADDRESS) {
		row->shortest = SHORT_JUMP;
		row->extras |=
			1 << ((insn->flow == FLOW_JUMP ? NEAR_JUMP : NEAR_BRANCH) - SHORT_JUMP);
	} else {
		row->shortest = x86_shortest_size(text);
	}
}

struct row_extent row_extent_of(const struct listing_line *line, const struct insn *insn,
                                enum arch arch)
{
	struct row_extent row = {.shortest = ARM64_SIZE,
	                         .extras = 1,
	                         .has_label = line->has_address,
	                         .label = line->address};
	if (arch == ARCH_X86_64)
		measure_x86(line->body, insn, &row);
	if (insn && insn->has_target && line->arrow == ARROW_INSIDE) {
		row.jumps_back = strstr(line->whole, "↑");
		row.jumps_forward = !row.jumps_back;
		row.destination = insn->target;
	}
	return row;
}

static bool set_has(const uint64_t *set, uint64_t offset)
{
	return set[offset % LABEL_SET_BITS / 64] >> offset % 64 & 1;
}

static void add_and_match(struct label_check *check, uint64_t *set, const uint64_t *other,
                          uint64_t offset)
{
	if (!set_has(set, offset))
		check->unmatched += set_has(other, offset) ? -1 : 1;
	set[offset % LABEL_SET_BITS / 64] |= UINT64_C(1) << offset % 64;
}

static enum label_fit fit_at(const struct label_check *check, uint64_t label)
{
	if (!check->extras)
		return FITS;
	if (label < check->offset)
		return FITS_NOT;
	return check->extras >> MIN_OF(label - check->offset, 63) & 1 ? FITS : FITS_UNUSUALLY;
}

// The top bit stands for all that it has no room for.
static uint64_t add_extras(uint64_t a, uint64_t b)
{
	uint64_t sum = 0;
	for (; b; b &= b - 1) {
		int more = __builtin_ctzll(b);
		sum |= a << more | (uint64_t)(a >> (63 - more) != 0) << 63;
	}
	return sum;
}

enum label_fit label_check_add(struct label_check *check, const struct row_extent *row)
{
	enum label_fit fit = FITS;
	if (row->has_label) {
		fit = fit_at(check, row->label);
		check->offset = row->label;
		check->extras = 1;
		add_and_match(check, check->labels, check->destinations, row->label);
	}
	if (row->jumps_back ? !set_has(check->labels, row->destination)
	                    : row->jumps_forward && row->destination < check->offset)
		fit = FITS_NOT;
	if (row->jumps_back || row->jumps_forward)
		add_and_match(check, check->destinations, check->labels, row->destination);
	check->offset += row->shortest;
	check->extras = add_extras(check->extras, row->extras);
	return fit;
}
