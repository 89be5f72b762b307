// How busy the machine is at this instant.
#pragma once

// The share of our processors that runnable threads need, the caller among them. It is infinite if
// that is unknown, and under a quota, where all that we use is taken from the program.
double processors_in_demand(void);
