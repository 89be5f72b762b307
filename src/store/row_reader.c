#include "store/row_reader.h"

#include "base/cursor.h"
#include "base/text.h"
#include "store/store.h"

#include <limits.h>
#include <sqlite3.h>

static const char sqlite_magic[] = "SQLite format 3";
#define CURE "record, import or copy it again"

// From SQLite's file format.
enum {
	HEADER_SIZE = 100,
	PAGE_SIZE_AT = 16,
	READ_VERSION_AT = 19,
	PAGE_COUNT_AT = 28,
	USER_VERSION_AT = 60,
	APPLICATION_ID_AT = 68,
	WRITE_AHEAD_LOG = 2,
};

enum {
	SHORTEST_MAGIC = sizeof("SQLite fo") - 1,
	MAX_SCHEMA_STEPS = 20000,
	MAX_SQL_LENGTH = 1 << 16,
};

bool store_recognise(const uint8_t *data, size_t size)
{
	return size >= SHORTEST_MAGIC &&
	       !memcmp(data, sqlite_magic, MIN_OF(size, sizeof(sqlite_magic)));
}

static uint64_t header_number(const struct input_file *file, size_t at, size_t size)
{
	struct cursor header = {file->data, file->size, .pos = at, .big_endian = true};
	return cursor_integer(&header, size);
}

static struct error *check_header(const struct input_file *file)
{
	if (!file->size)
		return error_new("%s: the file is empty", file->name);
	if (!store_recognise(file->data, file->size))
		return error_new("%s: not a jitscope profile", file->name);
	if (file->size < HEADER_SIZE)
		return error_new("%s: truncated profile: it ends at byte %zu, in its header; " CURE,
		                 file->name, file->size);
	if (header_number(file, APPLICATION_ID_AT, 4) != APPLICATION_ID)
		return error_new("%s: an SQLite database, but not a jitscope profile", file->name);
	unsigned version = (unsigned)header_number(file, USER_VERSION_AT, 4);
	if (version > FORMAT_VERSION)
		return error_new("%s: profile format %u is too new for jitscope " JITSCOPE_RELEASE
		                 ", which reads up to format %d; use a newer jitscope",
		                 file->name, version, FORMAT_VERSION);
	if (!version)
		return error_new("%s: damaged profile: it has no format number; " CURE, file->name);
	size_t page_size = header_number(file, PAGE_SIZE_AT, 2);
	size_t size =
		(page_size == 1 ? 1 << 16 : page_size) * header_number(file, PAGE_COUNT_AT, 4);
	if (file->size < size)
		return error_new("%s: truncated profile: it ends at byte %zu of %zu; " CURE,
		                 file->name, file->size, size);
	if (header_number(file, READ_VERSION_AT, 1) == WRITE_AHEAD_LOG)
		return error_new("%s: the profile was switched to write-ahead logging; run "
		                 "\"PRAGMA journal_mode = DELETE\" on it in sqlite3",
		                 file->name);
	return NULL;
}

static void distrust(sqlite3 *database, size_t file_size)
{
	static const int off[] = {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW,
	                          SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_DQS_DML};
	for (size_t i = 0; i < COUNT_OF(off); i++)
		sqlite3_db_config(database, off[i], 0, NULL);
	sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_drop_modules(database, NULL);
	sqlite3_limit(database, SQLITE_LIMIT_LENGTH, (int)MIN_OF(file_size, INT_MAX));
	sqlite3_limit(database, SQLITE_LIMIT_SQL_LENGTH, MAX_SQL_LENGTH);
}

static int interrupt(void *context)
{
	return 1;
}

// True if the name is that of an ordinary table whose first columns are ours. A view or a computed
// column would run SQL that the file supplies.
static bool is_genuine(sqlite3_stmt *lookup, const struct layout *layout)
{
	AUTO_BUFFER struct buffer expected = {0};
	table_definition(layout, &expected);
	sqlite3_reset(lookup);
	sqlite3_bind_text(lookup, 1, layout->name, -1, SQLITE_STATIC);
	if (sqlite3_step(lookup) != SQLITE_ROW)
		return false;
	const char *sql = (const char *)sqlite3_column_text(lookup, 0);
	return sql && starts_with(sql, expected.data) &&
	       (sql[expected.size] == ')' || sql[expected.size] == ',') &&
	       sqlite3_step(lookup) == SQLITE_DONE;
}

// Cuts the layout down to the columns that the file has. False if it lacks one that it needs.
static bool fit_to_file(sqlite3_stmt *lookup, struct layout *layout)
{
	while (!is_genuine(lookup, layout)) {
		if (!(layout->fields[layout->field_count - 1].flags & FIELD_OPTIONAL))
			return false;
		layout->field_count--;
	}
	return true;
}

static struct error *check_schema(struct row_reader *reader)
{
	sqlite3 *database = reader->database;
	sqlite3_stmt *lookup = NULL;
	// Limits the work, because SQLite could walk a corrupt schema for ever.
	sqlite3_progress_handler(database, MAX_SCHEMA_STEPS, interrupt, NULL);
	int status = sqlite3_exec(database, "PRAGMA cell_size_check = ON; BEGIN", NULL, NULL, NULL);
	if (!status)
		status = sqlite3_prepare_v2(
			database, "SELECT sql FROM sqlite_master WHERE name = ? COLLATE NOCASE", -1,
			&lookup, NULL);
	if (status)
		return error_new("%s: damaged profile: its list of tables is unreadable; " CURE,
		                 reader->file.name);
	struct error *err = NULL;
	for (enum table table = 0; table < TABLE_COUNT && !err; table++)
		if (reader->layouts[table].field_count &&
		    !fit_to_file(lookup, &reader->layouts[table]))
			err = row_reader_blame(reader, table, NO_ID,
			                       error_new("the table is missing or was altered"));
	sqlite3_finalize(lookup);
	sqlite3_progress_handler(database, 0, NULL, NULL);
	return err;
}

struct error *row_reader_init(struct row_reader *reader, struct input_file *file)
{
	*reader = (struct row_reader){.file = *file};
	*file = (struct input_file){0};
	TRY(check_header(&reader->file));
	reader->format = (unsigned)header_number(&reader->file, USER_VERSION_AT, 4);
	for (enum table table = 0; table < TABLE_COUNT; table++)
		reader->layouts[table] = layout_in_format(table_layout(table), reader->format);
	sqlite3_int64 size = (sqlite3_int64)reader->file.size;
	if (sqlite3_open_v2(":memory:", &reader->database,
	                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) ||
	    sqlite3_deserialize(reader->database, "main", (unsigned char *)reader->file.data, size,
	                        size, SQLITE_DESERIALIZE_READONLY))
		return error_new("%s: cannot open: %s", reader->file.name,
		                 sqlite3_errmsg(reader->database));
	distrust(reader->database, reader->file.size);
	return check_schema(reader);
}

static int prepare_query(struct row_reader *reader, enum table table)
{
	const struct layout *layout = &reader->layouts[table];
	AUTO_BUFFER struct buffer sql = {0};
	buffer_puts(&sql, "SELECT ");
	for (size_t i = 0; i < layout->field_count; i++)
		buffer_printf(&sql, "%s, ", layout->fields[i].name);
	buffer_printf(&sql, "id, checksum FROM %s NOT INDEXED WHERE id >= ? ORDER BY id",
	              layout->name);
	return sqlite3_prepare_v2(reader->database, sql.data, -1, &reader->cursors[table].query,
	                          NULL);
}

static struct error *step_to(struct row_reader *reader, enum table table, uint32_t id)
{
	struct table_cursor *cursor = &reader->cursors[table];
	int status = cursor->query ? SQLITE_OK : prepare_query(reader, table);
	if (!status && (!cursor->is_running || cursor->next_id != id)) {
		sqlite3_reset(cursor->query);
		status = sqlite3_bind_int64(cursor->query, 1, id);
	}
	if (!status)
		status = sqlite3_step(cursor->query);
	if (status != SQLITE_ROW && status != SQLITE_DONE) {
		cursor->is_running = false;
		return error_new("%s", sqlite3_errstr(status));
	}
	int id_column = (int)reader->layouts[table].field_count;
	cursor->is_running =
		status == SQLITE_ROW && sqlite3_column_int64(cursor->query, id_column) == id;
	cursor->next_id = id + 1;
	return cursor->is_running ? NULL : error_new("the row is missing");
}

static struct value column_value(sqlite3_stmt *query, int column)
{
	sqlite3_value *cell = sqlite3_column_value(query, column);
	struct value value = {.type = VALUE_NULL};
	switch (sqlite3_value_type(cell)) {
	case SQLITE_INTEGER:
		return (struct value){.type = VALUE_INTEGER, .integer = sqlite3_value_int64(cell)};
	case SQLITE_FLOAT:
		return (struct value){.type = VALUE_REAL, .real = sqlite3_value_double(cell)};
	case SQLITE_TEXT:
		value = (struct value){.type = VALUE_TEXT, .span.data = sqlite3_value_text(cell)};
		break;
	case SQLITE_BLOB:
		value = (struct value){.type = VALUE_BLOB, .span.data = sqlite3_value_blob(cell)};
		break;
	default:
		return value;
	}
	value.span.size = (size_t)sqlite3_value_bytes(cell);
	return value.span.data ? value : (struct value){.type = VALUE_NULL};
}

static struct error *keep_text(struct row_reader *reader, const struct field *field,
                               struct string_map *texts, struct span *text)
{
	// Crafted rows can share their pages, and so hold far more text than the file does.
	reader->kept_bytes += text->size;
	if (reader->kept_bytes > reader->file.size)
		return error_new("more text than the file can hold");
	text->data = field->flags & FIELD_DISTINCT
	                     ? arena_strndup(&texts->keys, text->data, text->size)
	                     : string_map_intern(texts, text->data);
	return NULL;
}

static struct error *read_row(struct row_reader *reader, enum table table, uint32_t id,
                              struct string_map *texts, void *record)
{
	TRY(step_to(reader, table, id));
	const struct layout *layout = &reader->layouts[table];
	sqlite3_stmt *query = reader->cursors[table].query;
	struct value values[MAX_FIELDS];
	int count = (int)layout->field_count;
	for (int i = 0; i < count; i++)
		values[i] = column_value(query, i);
	if (sqlite3_column_int64(query, count + 1) != row_checksum(layout, id, values))
		return error_new("wrong checksum");
	for (int i = 0; i < count; i++) {
		const struct field *field = &layout->fields[i];
		if (texts && field->kind == FIELD_TEXT && values[i].type == VALUE_TEXT)
			TRY(keep_text(reader, field, texts, &values[i].span));
		if (!field_set(field, record, &values[i]))
			return error_new("invalid %s", field->name);
	}
	layout_fill_lacking(table_layout(table), layout->field_count, record);
	return NULL;
}

struct error *row_reader_borrow(struct row_reader *reader, enum table table, uint32_t id,
                                void *record)
{
	return row_reader_blame(reader, table, id, read_row(reader, table, id, NULL, record));
}

struct error *row_reader_copy(struct row_reader *reader, enum table table, uint32_t first,
                              uint32_t count, struct string_map *texts, void *records)
{
	char *record = records;
	for (uint32_t id = first; count--; id++, record += table_layout(table)->record_size)
		TRY(row_reader_blame(reader, table, id,
		                     read_row(reader, table, id, texts, record)));
	return NULL;
}

struct error *row_reader_blame(const struct row_reader *reader, enum table table, uint32_t id,
                               struct error *cause)
{
	if (!cause)
		return NULL;
	AUTO_FREE char *row = id == NO_ID ? xstrdup("") : xasprintf(", row %u", id);
	struct error *err =
		error_new("%s, table %s%s: damaged profile: %s; " CURE, reader->file.name,
	                  table_layout(table)->name, row, error_message(cause));
	error_destroy(cause);
	return err;
}

void row_reader_deinit(struct row_reader *reader)
{
	for (enum table table = 0; table < TABLE_COUNT; table++)
		sqlite3_finalize(reader->cursors[table].query);
	sqlite3_close(reader->database);
	input_file_deinit(&reader->file);
}
