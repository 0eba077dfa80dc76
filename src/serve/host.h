/* A web page can point its own domain at our address, and then read our answers through its
 * visitor's browser. The Host header gives that away. Pure. */
#pragma once

#include "offsetctl/base/text.h"

/* True for an IP address, for a name that no stranger can own, and for one that matches a glob of
 * `allowed`. `header` may have a port. */
bool oc_host_is_allowed(const char *header, oc_texts allowed, oc_arena *arena);
