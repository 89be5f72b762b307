// What libFuzzer targets share.
#pragma once

#include "base/input_file.h"
#include "model/profile.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// A copy of exactly that size, so that ASan sees a read past the end.
struct input_file fuzz_input_file(const uint8_t *data, size_t size);
// Takes a reader's result over. Of a profile it fetches and touches everything.
void fuzz_consume(struct error *err, struct profile *profile);
