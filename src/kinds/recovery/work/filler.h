/* The filler reads dead letters into a buffer. */
#pragma once

#include "buffer.h"

typedef struct oc_filler oc_filler;

/* It borrows the buffer, lives in `arena`, and must be closed before the buffer is freed. */
oc_filler *oc_filler_new(oc_letter_buffer *buffer, oc_broker *broker, oc_arena *arena);
/* Nothing is filled after this. It waits for the reading, which may take as long as a sign-in. */
void oc_filler_stop(oc_filler *filler);
void oc_filler_close(oc_filler *filler);
/* Reads on where a sequence cannot go on without. Nothing may be handed out and not settled. */
int oc_filler_fill(oc_filler *filler, oc_error *err);
