// libjitscope: edge profiling, debug counters and code events for people who write JITs.
// The rules common to every function are in jitscope/common.h.
#ifndef JITSCOPE_H
#define JITSCOPE_H

#include <jitscope/common.h>
#include <jitscope/counters.h>
#include <jitscope/jitdump.h>
#include <jitscope/probes.h>

#endif
