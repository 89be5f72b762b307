// Serves one profile to Firefox Profiler: on loopback only, and under a path that cannot be
// guessed, since any page in the user's browser can reach a loopback port.
#pragma once

#include "export/export.h"
#include "isa/insn.h"

struct server;

// Port 0 takes any free one. Until the server is destroyed, only its thread may use the profile.
MUST_CHECK struct error *server_create(struct profile *profile, uint16_t port, enum syntax syntax,
                                       struct export_options options, struct server **out);
// "http://127.0.0.1:PORT/SECRET", under which are /profile.json, /asm/v1 and /source/v1.
const char *server_url(const struct server *server);
// Accepts NULL.
void server_destroy(struct server *server);
