// This folder reads HotSpot's logs of compilation and inlining: the XML here, and the text of
// -XX:+PrintInlining in text.h.
//
// The XML is what -XX:+LogCompilation writes: the main file, or a compiler thread's own. See
// share/compiler/compileLog.cpp, in JDK 17 and 25.
#pragma once

#include "formats/jit/log.h"

#define THREAD_FILE_PREFIX "hs_c"

extern const struct log_kind hotspot_xml_log;

// A JVM that did not exit leaves its decisions in one file for each compiler thread. This reads
// those that the logs name.
void hotspot_read_thread_files(struct jit_logs *logs);
