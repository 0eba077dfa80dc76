/* A process that crashes frees nothing, so the arenas that have no parent are listed here. */
#include "history.h"
#include "wrap.h"

static oc_arena *roots[4096];
static size_t root_count;

static void strike_off(const oc_arena *arena) {
    size_t i = root_count;
    while (i > 0 && roots[i - 1] != arena)
        i--;
    OC_ASSERT(i > 0);
    roots[i - 1] = roots[--root_count];
}

SIM_WRAP(oc_arena *, oc_arena_new, void) {
    OC_ASSERT(root_count < OC_COUNT(roots));
    return roots[root_count++] = real_oc_arena_new();
}

SIM_WRAP(void, oc_arena_free, oc_arena *arena) {
    if (arena != NULL)
        strike_off(arena);
    real_oc_arena_free(arena);
}

SIM_WRAP(void, oc_arena_adopt, oc_arena *parent, oc_arena *child) {
    strike_off(child);
    real_oc_arena_adopt(parent, child);
}

void sim_free_arenas(void) {
    while (root_count > 0)
        real_oc_arena_free(roots[--root_count]);
}
