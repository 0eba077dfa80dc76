/* This has a file of its own, so that the simulation runs it over its own branches. */
#include "offsetctl/git.h"

enum { MOST_TRIES = 20 };

oc_swap oc_swap_until_decided(oc_swap_try *try_once, void *context, oc_error *err) {
    oc_swap swap = OC_SWAP_LOST;
    for (int tries = 0; swap == OC_SWAP_LOST && tries < MOST_TRIES; tries++)
        swap = try_once(context, tries > 0, err);
    return swap;
}
