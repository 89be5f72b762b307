// One piece of work on a second thread. A zeroed struct is idle.
#pragma once

#include "base/attributes.h"

#include <pthread.h>

struct background {
	void (*work)(void *context);
	void *context;
	pthread_t thread;
	bool is_running;
};

// Waits for the previous work first. Fails at idle priority, or if no thread can be made. The
// thread takes no signals. The struct must not move until the work was waited for.
bool background_try(struct background *background, void (*work)(void *context), void *context);
// The same, but where that fails the work is done before this returns.
void background_start(struct background *background, void (*work)(void *context), void *context);
void background_wait(struct background *background);
