// Whether there is processor time that the recorded program does not need.
#pragma once

#include <stdbool.h>

// Under a container's quota, all that we use is taken from the program.
bool has_processor_quota(void);
// The share of our processors that runnable threads need at this instant, the caller among them.
// It is infinite if that is unknown, and under a quota.
double processors_in_demand(void);
