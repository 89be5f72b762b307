// What is left to do of a system call that moves data, after a stop has made it return early.
#pragma once

#include "record/sampler/ptrace_thread.h"

// What becomes of a part's result.
enum part_effect {
	PART_ADDS, // It is added to the call's result.
	PART_REPLACES, // The part does the whole call again.
	PART_WAITS, // Nothing: the part only waits for data.
	PART_EXTENDS_MESSAGE, // It is added to the length of one of sendmmsg's messages.
	PART_BRINGS_DESCRIPTOR, // As PART_ADDS, and recvmsg's header learns of the control data.
};

// A system call that carries on where another left off.
struct transfer_part {
	struct system_call call;
	uint64_t size; // What it returns if it does all that it is asked to.
	enum part_effect effect;
	uint64_t message; // The address of the program's header, for the last two effects.
	uint64_t patience_ns; // Unless 0, the transfer is over if the part takes longer.
	bool may_oversleep; // See transfer_has_overslept.
};

// `done` is the result of `call` so far, and not an error. False if the call is complete, or would
// have returned at that point anyway.
bool transfer_next_part(pid_t tid, const struct system_call *call, uint64_t done,
                        struct transfer_part *out);
// TCP wakes a reader only when a whole SO_RCVLOWAT of unread bytes is there (tcp_data_ready in
// net/ipv4/tcp_input.c, Linux 6.1). A part may need fewer, and then has to be interrupted.
bool transfer_has_overslept(pid_t tid, const struct transfer_part *part);
// Applies a part's positive result, and returns the new `done`.
uint64_t transfer_take_result(pid_t tid, const struct transfer_part *part, uint64_t done,
                              uint64_t result);
