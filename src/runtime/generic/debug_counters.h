// The report of debug counters that OpenJ9 and libjitscope write, of which those under
// inliner.callSites/failed are read. Several reports in one file are added together. OpenJ9 prints
// it with printDebugCounters in compiler/ras/Debug.cpp, of Eclipse OMR 0.10.
#pragma once

#include "formats/jit/log.h"

extern const struct log_kind debug_counters_log;
