#include "store/row_writer.h"

#include <errno.h>
#include <sqlite3.h>

enum {
	// Large pages are quicker to write, but every table takes at least one.
	SMALL_PAGE_BYTES = 8 << 10,
	LARGE_PAGE_BYTES = 32 << 10,
	ROWS_FOR_LARGE_PAGES = 10000,
	CACHED_PAGES = 16, // Rows are only appended, so few pages are needed again.
	// Starting and ending a statement costs SQLite about as much as inserting a row.
	ROWS_PER_RUN = 32,
	OPEN_FLAGS = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
};

// errno must have been cleared before the failing call.
static struct error *cannot_write(const struct row_writer *writer, int status)
{
	if (status == SQLITE_FULL && !errno)
		errno = ENOSPC;
	if ((status == SQLITE_FULL || status == SQLITE_IOERR) && errno)
		return error_errno("%s: cannot write", writer->file.name);
	return error_new("%s: cannot write: %s", writer->file.name, sqlite3_errstr(status));
}

static struct error *execute(struct row_writer *writer, const char *sql)
{
	errno = 0;
	int status = sqlite3_exec(writer->database, sql, NULL, NULL, NULL);
	return status ? cannot_write(writer, status) : NULL;
}

static bool open_temporary(struct row_writer *writer)
{
	const char *temporary = writer->file.temporary;
	if (!temporary)
		return false;
	// SQLite takes a name that starts with "file:" for a URI. The file is ours alone, so it
	// needs no locks, which some file systems refuse.
	AUTO_FREE char *path = xasprintf("%s%s", *temporary == '/' ? "" : "./", temporary);
	if (!sqlite3_open_v2(path, &writer->database, OPEN_FLAGS, "unix-none") &&
	    !sqlite3_db_readonly(writer->database, "main"))
		return true;
	sqlite3_close(writer->database);
	return false;
}

static struct error *prepare_insert(struct row_writer *writer, enum table table, size_t rows,
                                    sqlite3_stmt **out)
{
	AUTO_BUFFER struct buffer sql = {0};
	// OR FAIL spares SQLite a journal for each statement.
	buffer_printf(&sql, "INSERT OR FAIL INTO %s VALUES", table_layout(table)->name);
	for (size_t i = 0; i < rows; i++) {
		buffer_puts(&sql, i ? ",(?" : "(?");
		buffer_repeat(&sql, ",?", table_layout(table)->field_count + 1);
		buffer_putc(&sql, ')');
	}
	int status = sqlite3_prepare_v2(writer->database, sql.data, -1, out, NULL);
	return status ? cannot_write(writer, status) : NULL;
}

struct error *row_writer_init(struct row_writer *writer, const char *path, size_t expected_rows)
{
	*writer = (struct row_writer){0};
	// Counting its memory makes SQLite take a lock for each allocation. This has no effect once
	// a profile was opened.
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	TRY(output_file_init(&writer->file, path));
	writer->file.is_private = true;
	// The database is built in memory for a pipe, and for a path that is too long for SQLite.
	writer->in_memory = !open_temporary(writer);
	if (writer->in_memory && sqlite3_open_v2(":memory:", &writer->database, OPEN_FLAGS, NULL))
		exit_out_of_memory();

	// The rename makes the file atomic and output_file_commit makes it durable.
	AUTO_BUFFER struct buffer sql = {0};
	buffer_printf(&sql,
	              "PRAGMA page_size = %d; PRAGMA cache_size = %d; PRAGMA journal_mode = OFF;"
	              "PRAGMA synchronous = OFF; BEGIN; PRAGMA application_id = %d;"
	              "PRAGMA user_version = %d;",
	              expected_rows < ROWS_FOR_LARGE_PAGES ? SMALL_PAGE_BYTES : LARGE_PAGE_BYTES,
	              CACHED_PAGES, APPLICATION_ID, FORMAT_VERSION);
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		table_definition(table_layout(table), &sql);
		buffer_puts(&sql, ");");
	}
	buffer_puts(&sql, view_definitions());
	return execute(writer, sql.data);
}

static int bind_value(sqlite3_stmt *insert, int column, const struct value *value)
{
	switch (value->type) {
	case VALUE_INTEGER:
		return sqlite3_bind_int64(insert, column, value->integer);
	case VALUE_REAL:
		return sqlite3_bind_double(insert, column, value->real);
	case VALUE_TEXT:
		return sqlite3_bind_text64(insert, column, value->span.data, value->span.size,
		                           SQLITE_STATIC, SQLITE_UTF8);
	case VALUE_BLOB:
		return sqlite3_bind_blob64(insert, column, value->span.data, value->span.size,
		                           SQLITE_STATIC);
	default:
		return sqlite3_bind_null(insert, column);
	}
}

// `column` is the row's first parameter, its id.
static int bind_row(sqlite3_stmt *insert, int column, const struct layout *layout, uint32_t id,
                    const void *record)
{
	struct value values[MAX_FIELDS];
	// When SQLite chooses the id itself, it appends the row without a search.
	int status = id ? sqlite3_bind_null(insert, column) : sqlite3_bind_int(insert, column, 0);
	for (size_t i = 0; i < layout->field_count && !status; i++) {
		values[i] = field_get(&layout->fields[i], record);
		status = bind_value(insert, ++column, &values[i]);
	}
	return status ?: sqlite3_bind_int64(insert, ++column, row_checksum(layout, id, values));
}

// The texts of consecutive rows lie far apart in memory.
static void prefetch_texts(const struct layout *layout, const char *records, size_t count)
{
	for (const struct field *field = layout->fields;
	     field < layout->fields + layout->field_count; field++)
		for (size_t i = 0;
		     (field->flags & FIELD_DISTINCT || field->kind == FIELD_JSON) && i < count; i++)
			__builtin_prefetch(*(const void *const *)(records +
			                                          i * layout->record_size +
			                                          field->offset));
}

// `count` is 1 or ROWS_PER_RUN.
static struct error *insert_rows(struct row_writer *writer, enum table table, const char *records,
                                 size_t count)
{
	const struct layout *layout = table_layout(table);
	sqlite3_stmt **insert = &writer->inserts[table][count > 1];
	if (!*insert)
		TRY(prepare_insert(writer, table, count, insert));
	prefetch_texts(layout, records, count);
	int status = SQLITE_OK;
	for (size_t i = 0; i < count && !status; i++)
		status = bind_row(*insert, (int)(1 + i * (layout->field_count + 2)), layout,
		                  writer->row_counts[table]++, records + i * layout->record_size);
	errno = 0;
	if (!status)
		status = sqlite3_step(*insert);
	if (status != SQLITE_DONE)
		return cannot_write(writer, status);
	sqlite3_reset(*insert);
	return NULL;
}

struct error *row_writer_add(struct row_writer *writer, enum table table, const void *records,
                             size_t count)
{
	for (size_t done = 0, run; done < count; done += run) {
		run = count - done >= ROWS_PER_RUN ? ROWS_PER_RUN : 1;
		TRY(insert_rows(writer, table,
		                (const char *)records + done * table_layout(table)->record_size,
		                run));
	}
	return NULL;
}

static struct error *write_from_memory(struct row_writer *writer)
{
	sqlite3_int64 size;
	void *data = sqlite3_serialize(writer->database, "main", &size, 0);
	if (!data)
		return cannot_write(writer, SQLITE_NOMEM);
	struct error *err = output_file_write(&writer->file, data, (size_t)size);
	sqlite3_free(data);
	return err;
}

struct error *row_writer_commit(struct row_writer *writer)
{
	TRY(execute(writer, "COMMIT"));
	if (writer->in_memory)
		TRY(write_from_memory(writer));
	return output_file_commit(&writer->file);
}

void row_writer_deinit(struct row_writer *writer)
{
	for (enum table table = 0; table < TABLE_COUNT; table++)
		for (size_t i = 0; i < COUNT_OF(writer->inserts[table]); i++)
			sqlite3_finalize(writer->inserts[table][i]);
	sqlite3_close(writer->database);
	output_file_deinit(&writer->file);
}
