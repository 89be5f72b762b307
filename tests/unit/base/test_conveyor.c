#include "base/conveyor.h"
#include "support/testing.h"

#include <sched.h>

enum {
	BATCHES = 20 * CONVEYOR_SLOTS,
	SPARE_STEPS = 100000,
};

struct line {
	struct conveyor conveyor;
	size_t batches[CONVEYOR_SLOTS], seen[BATCHES], seen_count, spare_steps;
	pthread_t worker;
};

static void take(void *context, size_t slot)
{
	struct line *line = context;
	// The caller gets ahead, and would overwrite the batch if it were allowed to.
	for (volatile int spins = 0; spins < 10000; spins++)
		continue;
	line->seen[line->seen_count++] = line->batches[slot];
	line->worker = pthread_self();
}

static bool take_spare_step(void *context)
{
	struct line *line = context;
	return ++line->spare_steps < SPARE_STEPS;
}

static void send_all(struct line *line)
{
	*line = (struct line){{take, line, take_spare_step}};
	for (size_t number = 0; number < BATCHES; number++) {
		line->batches[conveyor_slot(&line->conveyor)] = number;
		conveyor_send(&line->conveyor);
		if (number == BATCHES / 2)
			conveyor_drain(&line->conveyor);
	}
	conveyor_drain(&line->conveyor);
}

static void assert_in_order(const struct line *line)
{
	assert_int_equal(line->seen_count, BATCHES);
	assert_int_equal(line->spare_steps, SPARE_STEPS);
	for (size_t number = 0; number < BATCHES; number++)
		assert_int_equal(line->seen[number], number);
}

static void another_thread_takes_every_batch_in_order(void **state)
{
	struct line line;
	send_all(&line);
	assert_in_order(&line);
	assert_false(pthread_equal(line.worker, pthread_self()));
}

static void *send_all_while_idle(void *line)
{
	sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
	send_all(line);
	return NULL;
}

static void an_idle_thread_does_the_work_itself(void **state)
{
	struct line line;
	pthread_t idle;
	assert_int_equal(pthread_create(&idle, NULL, send_all_while_idle, &line), 0);
	pthread_join(idle, NULL);
	assert_in_order(&line);
	assert_memory_equal(&line.worker, &idle, sizeof(idle));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(another_thread_takes_every_batch_in_order),
		cmocka_unit_test(an_idle_thread_does_the_work_itself),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
