// Source lines and inlined frames from DWARF, read one compilation unit at a time.
#pragma once

#include "model/code.h"
#include "symbols/elf_image.h"

struct dwarf_lines;

// NULL if the image, which is borrowed, has no usable DWARF.
struct dwarf_lines *dwarf_lines_create(const struct elf_image *image, const char *symfs);
// Accepts NULL.
void dwarf_lines_destroy(struct dwarf_lines *lines);
// As native_file_positions.
void dwarf_lines_positions(struct dwarf_lines *lines, uint64_t address, uint64_t size,
                           struct code *code);
