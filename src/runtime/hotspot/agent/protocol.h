// This folder is the JVMTI agent, which runs inside the JVM and writes its code to a jitdump. This
// header is what the agent and the recorder (../launcher.c) agree on.
//
// The agent's option is a directory, in which it writes jit-PID.dump. If someone holds an flock on
// that directory, the agent stops when the lock goes, so it also stops if we are killed. After an
// attach it then removes the directory too.
#pragma once

#include <stdbool.h>

#define JAVA_AGENT_NAME "libjitscope-java.so"
// That directory, for src/runtime/hotspot/preload/start.c.
#define JAVA_DIRECTORY_VARIABLE "JITSCOPE_JAVA_DIRECTORY"
// Our options, for src/runtime/hotspot/preload/options.c to put on the command line.
#define JAVA_OPTIONS_VARIABLE "JITSCOPE_JAVA_OPTIONS"
// From JDK 21 on, a JVM without this option prints a notice when an agent is attached (JEP 451).
#define JAVA_QUIET_ATTACH_OPTION "-XX:+EnableDynamicAgentLoading"
#define JAVA_FIRST_WITH_ATTACH_NOTICE 21

// The agent's jitscope_java_start, which starts it from a Java thread, given that thread's JNIEnv.
// False if the JVM is not ready yet, so that it should be called again.
typedef bool java_start_function(void *jni, const char *directory);
