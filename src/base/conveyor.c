#include "base/conveyor.h"

static void take_spare_step(struct conveyor *conveyor)
{
	if (!conveyor->spare_work(conveyor->context))
		conveyor->spare_work = NULL;
}

static void work_until_drained(void *context)
{
	struct conveyor *conveyor = context;
	pthread_mutex_lock(&conveyor->lock);
	for (;;) {
		if (conveyor->done < conveyor->sent) {
			pthread_mutex_unlock(&conveyor->lock);
			conveyor->work(conveyor->context, conveyor->done % CONVEYOR_SLOTS);
			pthread_mutex_lock(&conveyor->lock);
			conveyor->done++;
			pthread_cond_signal(&conveyor->change);
		} else if (conveyor->spare_work) {
			pthread_mutex_unlock(&conveyor->lock);
			take_spare_step(conveyor);
			pthread_mutex_lock(&conveyor->lock);
		} else if (conveyor->is_draining) {
			break;
		} else {
			pthread_cond_wait(&conveyor->change, &conveyor->lock);
		}
	}
	pthread_mutex_unlock(&conveyor->lock);
}

void conveyor_send(struct conveyor *conveyor)
{
	if (!conveyor->background.is_running &&
	    !background_try(&conveyor->background, work_until_drained, conveyor)) {
		conveyor->work(conveyor->context, conveyor_slot(conveyor));
		return;
	}
	pthread_mutex_lock(&conveyor->lock);
	// Waking a thread can cost a tenth as much as filling a batch, so it is done for several.
	if (++conveyor->sent - conveyor->done >= CONVEYOR_SLOTS / 2)
		pthread_cond_signal(&conveyor->change);
	while (conveyor->sent - conveyor->done == CONVEYOR_SLOTS)
		pthread_cond_wait(&conveyor->change, &conveyor->lock);
	pthread_mutex_unlock(&conveyor->lock);
}

void conveyor_drain(struct conveyor *conveyor)
{
	pthread_mutex_lock(&conveyor->lock);
	conveyor->is_draining = true;
	pthread_cond_signal(&conveyor->change);
	pthread_mutex_unlock(&conveyor->lock);
	background_wait(&conveyor->background);
	conveyor->is_draining = false;
	while (conveyor->spare_work)
		take_spare_step(conveyor);
}
