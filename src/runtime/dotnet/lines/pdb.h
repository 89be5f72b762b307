// Reads the lines of a portable PDB: see specs/PortablePdb-Metadata.md and specs/PE-COFF.md among
// the design documents of dotnet/runtime. The bytes are untrusted.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/vec.h"
#include "base/file/input_limits.h"
#include "runtime/dotnet/inspect/metadata/metadata.h"

enum {
	PDB_ID_SIZE = 20,
	MAX_PDB_SIZE = MAX_PDB_MIB << 20,
};

// A zeroed one has no lines.
struct pdb {
	uint8_t *bytes;
	struct metadata metadata;
};

// The statement that the IL comes from, from that offset up to the next point's.
struct sequence_point {
	uint32_t il;
	uint32_t document;
	uint32_t line; // 0 for code that the compiler added.
};

typedef VEC(struct sequence_point) sequence_points;

// What pdb_init would have to hold for these bytes. It refuses more than MAX_PDB_SIZE.
size_t pdb_unpacked_size(const uint8_t *data, size_t size);
// Takes the contents of a .pdb file, or the compressed form that an assembly embeds, and copies
// them. False if they are malformed.
bool pdb_init(struct pdb *pdb, const uint8_t *data, size_t size);
void pdb_deinit(struct pdb *pdb);
// Whether it is the one that the compiler wrote together with the assembly that has this id.
bool pdb_has_id(const struct pdb *pdb, const uint8_t id[PDB_ID_SIZE]);

// Takes a Method token. The points are in the order of the IL; there are none if any is malformed.
sequence_points pdb_sequence_points(const struct pdb *pdb, uint32_t method);
// Appends a document's path, with slashes between its parts. False if it has none.
bool pdb_document_path(const struct pdb *pdb, uint32_t document, struct buffer *out);
// Appends a checksum for source_file_matches. False if it has none of a known kind.
bool pdb_document_checksum(const struct pdb *pdb, uint32_t document, struct buffer *out);
