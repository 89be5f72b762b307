// Writes checksummed rows into a new database, which replaces its destination only when complete.
#pragma once

#include "base/file/output_file.h"
#include "store/schema.h"

struct row_writer {
	struct output_file file;
	struct sqlite3 *database;
	bool in_memory;
	// For one row and for a run of rows. Each is prepared when it is first needed.
	struct sqlite3_stmt *inserts[TABLE_COUNT][2];
	uint32_t row_counts[TABLE_COUNT];
};

// Call row_writer_deinit after a failure too.
MUST_CHECK struct error *row_writer_init(struct row_writer *writer, const char *path,
                                         size_t expected_rows);
// `records` are of the table's struct. They take the table's next ids.
MUST_CHECK struct error *row_writer_add(struct row_writer *writer, enum table table,
                                        const void *records, size_t count);
MUST_CHECK struct error *row_writer_commit(struct row_writer *writer);
// Accepts a zeroed struct.
void row_writer_deinit(struct row_writer *writer);
