// A ring of batches. The caller fills one after another, and a second thread works through them in
// the same order. The caller owns the batches and names them by their slot.
#pragma once

#include "base/background.h"

// Batches differ in what they cost each thread. With several under way, neither has to wait.
enum {
	CONVEYOR_SLOTS = 8
};

// Set `work`, `context` and perhaps `spare_work`, and zero the rest. It must not move until it was
// drained.
struct conveyor {
	void (*work)(void *context, size_t slot);
	void *context;
	// Takes one short step of another job whenever no batch is waiting. It is set to NULL once
	// it returns false, which draining waits for.
	bool (*spare_work)(void *context);
	size_t sent, done;
	bool is_draining;
	pthread_mutex_t lock;
	pthread_cond_t change;
	struct background background;
};

// The slot to fill next.
static inline size_t conveyor_slot(const struct conveyor *conveyor)
{
	return conveyor->sent % CONVEYOR_SLOTS;
}

// Hands over the filled slot, and returns once there is a free one. Where background_try would
// fail, the work is done at once.
void conveyor_send(struct conveyor *conveyor);
// Waits for all work and ends the thread. More may be sent afterwards.
void conveyor_drain(struct conveyor *conveyor);
