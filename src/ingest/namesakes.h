// Tells apart different functions that a runtime gave the same symbol.
#pragma once

#include "ingest/state.h"

// Gives each such function a signature of its own. It needs all loads.
void namesakes_separate(struct ingest *ingest);
