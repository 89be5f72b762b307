#include "record/process/load.h"

#include "base/text.h"
#include "record/process/proc.h"

#include <math.h>
#include <sched.h>
#include <string.h>

bool has_processor_quota(void)
{
	AUTO_BUFFER struct buffer quota = {0};
	return proc_read(&quota, "/sys/fs/cgroup/cpu.max") &&
	       !starts_with(buffer_text(&quota), "max");
}

double processors_in_demand(void)
{
	AUTO_BUFFER struct buffer load = {0};
	cpu_set_t allowed;
	if (sched_getaffinity(0, sizeof(allowed), &allowed) || !proc_read(&load, "/proc/loadavg"))
		return INFINITY;
	// The file reads "0.20 0.18 0.12 RUNNABLE/ALL PID".
	const char *text = buffer_text(&load), *runnable = memrchr(text, ' ', strcspn(text, "/"));
	double share = runnable ? strtod(runnable, NULL) / CPU_COUNT(&allowed) : INFINITY;
	return share <= 1 && has_processor_quota() ? INFINITY : share;
}
