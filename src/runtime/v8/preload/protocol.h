// This folder is V8's part of the preloaded library: it runs inside Node or Deno, and gets a
// jitdump written (see start.c). This header is what it and the recorder (../launcher.c) agree on.
#pragma once

// Our mount namespace as /proc/self/ns/mnt names it, then the directory for dumps.
#define NODE_DIRECTORY_VARIABLE "JITSCOPE_NODE_DIRECTORY"
// The directory for V8's traces of inlining, if they are wanted.
#define NODE_INLINING_VARIABLE "JITSCOPE_NODE_INLINING"

// A process that cannot use the recorder's directory makes one of its own for its dump, with a
// name that starts like this. The recorder removes it.
#define NODE_SPARE_DIRECTORY "jitscope-node-"
