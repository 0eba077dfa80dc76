/* The server's socket. */
#pragma once

#include "offsetctl/base/error.h"

/* Gives a listening socket, and logs "DOING on URL". A bad address is Usage, and one that cannot be
 * had is IoFailed. */
int oc_listen(int *out, const char *address, const char *doing, oc_arena *arena, oc_error *err);
