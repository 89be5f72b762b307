// What the Java adapter and its agent (agent/java_agent.c) agree on.
//
// The agent's option is a directory, in which it writes jit-PID.dump. If someone holds an flock on
// that directory, the agent stops when the lock goes, so it also stops if we are killed. After an
// attach it then removes the directory too.
#pragma once

#define JAVA_AGENT_NAME "libjitscope-java.so"
// Our options, for agent/preload_java.c to put on the command line.
#define JAVA_OPTIONS_VARIABLE "JITSCOPE_JAVA_OPTIONS"
