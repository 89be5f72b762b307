#include "base/background.h"

#include <sched.h>
#include <signal.h>

static void *run(void *context)
{
	struct background *background = context;
	background->work(background->context);
	return NULL;
}

bool background_try(struct background *background, void (*work)(void *context), void *context)
{
	background_wait(background);
	background->work = work;
	background->context = context;
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	// A thread would inherit an idle priority, and could then keep whoever waits for it for
	// long.
	background->is_running = sched_getscheduler(0) != SCHED_IDLE &&
	                         !pthread_create(&background->thread, NULL, run, background);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return background->is_running;
}

void background_start(struct background *background, void (*work)(void *context), void *context)
{
	if (!background_try(background, work, context))
		work(context);
}

void background_wait(struct background *background)
{
	if (background->is_running)
		pthread_join(background->thread, NULL);
	background->is_running = false;
}
