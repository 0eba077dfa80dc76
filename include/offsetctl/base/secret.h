/* Errors and logs mask every value that was declared here as a secret. This is the last guard, and
 * code must still keep secrets out of its messages. Any thread may call these functions. */
#pragma once

#include "offsetctl/base/arena.h"

/* Copies `value`. NULL, and a value so short that masking it would garble messages, is ignored. */
void oc_secret_declare(const char *value);
/* The same for a token that is renewed for months, and must not crowd the others out. */
void oc_secret_declare_rotating(const char *value);
/* Replaces each declared secret in `text` with "***". */
void oc_secret_mask(char *text);
/* oc_text_clean() for what another program said. It masks first, since a cut would leave the start
 * of a secret that nothing recognises. */
const char *oc_secret_quote(oc_arena *arena, const char *text, size_t max_bytes);
