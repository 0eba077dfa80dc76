#include <time.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/thread.h"

void oc_lock_init(oc_lock *lock) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&lock->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&lock->mutex, NULL);
}

void oc_lock_destroy(oc_lock *lock) {
    pthread_cond_destroy(&lock->changed);
    pthread_mutex_destroy(&lock->mutex);
}

void oc_lock_take(oc_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
}

void oc_lock_release(oc_lock *lock) {
    pthread_mutex_unlock(&lock->mutex);
}

bool oc_lock_wait(oc_lock *lock, oc_duration until) {
    oc_duration now = oc_clock_uptime();
    if (until <= now)
        return false;
    struct timespec at;
    clock_gettime(CLOCK_MONOTONIC, &at);
    oc_duration ms = at.tv_nsec / 1000000 + 1 + OC_MIN(until - now, OC_DAY);
    at = (struct timespec){at.tv_sec + ms / OC_SECOND, ms % OC_SECOND * 1000000};
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con*): the callers loop
    pthread_cond_timedwait(&lock->changed, &lock->mutex, &at);
    return oc_clock_uptime() < until;
}

void oc_lock_wake(oc_lock *lock) {
    pthread_cond_broadcast(&lock->changed);
}
