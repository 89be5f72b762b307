// src/store saves and opens profiles. A profile is one self-contained SQLite database, described in
// docs/reference/profile-format.md. All SQL is in this folder.
#pragma once

#include "base/file/input_file.h"
#include "model/profile.h"

// True for any SQLite database, so that store_open can say what is wrong with a foreign one.
bool store_recognise(const uint8_t *data, size_t size);
// Takes the file over and zeroes the caller's struct, also on failure. Reads only the summary; the
// profile fetches the rest as needed.
MUST_CHECK struct error *store_open(struct input_file *file, struct profile **out);
// Replaces `path` only with a complete file, which only its owner can read. Code that the
// caller fetched earlier is saved as it now stands, changes included.
MUST_CHECK struct error *store_save(struct profile *profile, const char *path);
// The same, but a file that was there is kept as PATH.old.
MUST_CHECK struct error *store_save_keeping_old(struct profile *profile, const char *path);
// The same again, for a profile that was just recorded. It also saves the checksums of the source
// files.
MUST_CHECK struct error *store_save_recording(struct profile *profile, const char *path);
// The same, with the details that were prepared during the recording. It uses the stash up.
struct detail_stash;
MUST_CHECK struct error *store_save_stashed(struct profile *profile, const char *path,
                                            struct detail_stash *stash);
