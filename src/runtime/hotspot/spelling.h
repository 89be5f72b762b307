// Turns the JVM's internal names and descriptors (JVM Specification 17, sections 4.2 to 4.4.7) into
// names as Java programmers write them. The agent and the tool must agree on these, so both are
// built with this file, and it needs only libc.
//
// A class's internal name may end in a semicolon. Each result is to be freed, and is NULL if memory
// ran out.
#pragma once

// "java/util/List" gives "java.util.List", and "[I" gives "int[]".
char *java_spell_class(const char *internal_name);
// "int pkg.Class.method(int, long)". NULL if the descriptor is not a method's.
char *java_spell_method(const char *holder, const char *name, const char *descriptor);
// "pkg/Class.java". A class file has only the base name of its source file, and by convention the
// package gives the directory.
char *java_spell_source_path(const char *holder, const char *file);
