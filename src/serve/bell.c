#include "bell.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

static int bell = -1;
static atomic_uint rung;
static atomic_bool removing;
static sigset_t signals;
static pthread_t listener;

static void *take_signals(void *unused) {
    for (int number = 0; sigwait(&signals, &number) == 0 && !removing;) {
        if (number != SIGHUP) {
            oc_log(OC_LOG_INFO, "stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
            oc_stop_request();
        }
        oc_bell_ring(number == SIGHUP ? OC_BELL_RELOAD : 0);
    }
    return unused;
}

void oc_bell_install(void) {
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int failure = pthread_create(&listener, NULL, take_signals, NULL);
    OC_ASSERT(bell >= 0 && failure == 0);
}

void oc_bell_remove(void) {
    removing = true;
    pthread_kill(listener, SIGHUP);
    pthread_join(listener, NULL);
    close(bell);
}

void oc_bell_ring(unsigned why) {
    rung |= why;
    eventfd_write(bell, 1);
}

unsigned oc_bell_wait(oc_duration longest) {
    poll(&(struct pollfd){.fd = bell, .events = POLLIN}, 1,
         (int)OC_MIN(OC_MAX(longest, 0), INT_MAX));
    eventfd_read(bell, &(eventfd_t){0});
    unsigned why = rung;
    rung &= ~why; /* The same ring again just now is served by what the caller does next. */
    return why;
}
