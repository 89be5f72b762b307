// How HotSpot's arm64 code spells the numbers that differ from run to run. The facts come from
// cpu/aarch64/macroAssembler_aarch64.cpp in JDK 17.
#pragma once

#include "diff/pointers/guess.h"

// For `mark_sequences` and `rebases` in struct pointer_idioms.
void hotspot_mark_arm64_pointers(const struct guess *guess);
bool hotspot_rebases_arm64_class(const struct guess *guess, uint32_t instruction);
