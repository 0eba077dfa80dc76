#pragma once

#include "offsetctl/base/system.h"

/* The variables that a child gets, with a NULL after them. */
char **oc_environment_for(const oc_process *process, oc_arena *arena);
