#include "history.h"

/* SplitMix64: neighbouring seeds give unrelated histories. */
uint64_t sim_random(void) {
    uint64_t bits = history.chance += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

int64_t sim_between(int64_t least, int64_t most) {
    return least + (int64_t)(sim_random() % (uint64_t)(most - least + 1));
}

bool sim_one_in(int64_t odds) {
    return odds > 0 && sim_between(1, odds) == 1;
}
