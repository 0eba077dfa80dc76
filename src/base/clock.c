#include "offsetctl/base/clock.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/random.h>
#include <time.h>

#include "offsetctl/base/crypto.h"

static atomic_bool stop_requested;

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * OC_SECOND + now.tv_nsec / 1000000;
}

oc_time oc_clock_now(void) {
    return read_clock(CLOCK_REALTIME);
}

oc_duration oc_clock_uptime(void) {
    return read_clock(CLOCK_BOOTTIME);
}

void oc_clock_sleep(oc_duration duration) {
    struct timespec left = {duration / OC_SECOND, duration % OC_SECOND * 1000000};
    while (duration > 0 && nanosleep(&left, &left) < 0 && errno == EINTR)
        continue;
}

const char *oc_random_id(oc_arena *arena) {
    char bytes[16];
    int rc = getentropy(bytes, sizeof bytes);
    OC_ASSERT(rc == 0);
    return oc_hex(arena, (oc_bytes){bytes, sizeof bytes});
}

void oc_stop_request(void) {
    stop_requested = true;
}

bool oc_stop_requested(void) {
    return stop_requested;
}
