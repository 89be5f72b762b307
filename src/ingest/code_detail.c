#include "ingest/code_detail.h"

#include "base/text.h"
#include "formats/jitdump.h"
#include "ingest/bodies.h"
#include "symbols/native_file.h"

static const char *why_unknown(const struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	if (id == ingest->anonymous_body)
		return "no jitdump or perf map covers these addresses; `jitscope record` reads "
		       "such "
		       "code from the running process";
	if (body->file == NO_ID)
		return "these addresses lie in no mapping that was recorded";
	const struct mapped_file *file = &ingest->files.items[body->file];
	if (ends_with(file->path, ".dll"))
		return "this is precompiled .NET code that the runtime did not announce; "
		       "DOTNET_ReadyToRun=0 has it compiled and named";
	return file->problem ? file->problem
	                     : "no symbol covers these addresses; install the file's debug symbols";
}

static const char *why_no_bytes(const struct ingest *ingest, uint32_t id)
{
	const struct body *body = body_at(ingest, id);
	if (body->name->function.runtime == RUNTIME_KERNEL)
		return "kernel code is not recorded; `perf annotate` can show it, given vmlinux";
	if (body->kind == BODY_UNKNOWN)
		return why_unknown(ingest, id);
	if (body->kind == BODY_NATIVE)
		return "the file has this symbol but not its code; point --symfs at the full file";
	if (ingest->is_local)
		return "the runtime gave no bytes, and the code was not read from the process, "
		       "which "
		       "needs it to be sampled a few milliseconds before it goes away";
	if (body->origin == CODE_FROM_PERF_MAP)
		return "a perf map has names but no code; `jitscope record` reads the bytes from "
		       "the "
		       "running process, or have the runtime write a jitdump";
	return "the jitdump has no bytes for this code; `jitscope record` reads them from the "
	       "running process";
}

void code_detail_fill(struct ingest *ingest, const struct compilation *compilation,
                      struct code *code)
{
	struct body body = *body_at(ingest, compilation->origin);
	if (body.kind == BODY_NATIVE) {
		struct native_file *file = ingest->files.items[body.file].native;
		code->bytes = native_file_bytes(file, body.address, body.size);
		code->source = code->bytes ? BYTES_FILE : BYTES_NONE;
		native_file_positions(file, body.address, body.size, code);
	} else if (body.bytes) {
		code->bytes = body.bytes;
		code->source = BYTES_JITDUMP;
	}
	if (body.lines.data)
		jitdump_read_lines(&body.lines, body.address, body.size, code);
	if (!code->bytes)
		code->why_no_bytes = why_no_bytes(ingest, compilation->origin);
}
