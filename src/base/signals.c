#include <signal.h>
#include <stdatomic.h>

#include "offsetctl/base/thread.h"

static void (*handler)(int number);
static sigset_t caught;
static pthread_t thread;
static atomic_bool ending;
static oc_lock lock;
static bool woken;

static void *take_signals(void *unused) {
    for (int number = 0; sigwait(&caught, &number) == 0 && !ending;) {
        handler(number);
        oc_signals_wake();
    }
    return unused;
}

void oc_signals_catch(void (*handle)(int number)) {
    handler = handle;
    oc_lock_init(&lock);
    sigemptyset(&caught);
    sigaddset(&caught, SIGINT);
    sigaddset(&caught, SIGTERM);
    sigaddset(&caught, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &caught, NULL);
    int failure = pthread_create(&thread, NULL, take_signals, NULL);
    OC_ASSERT(failure == 0);
}

void oc_signals_pass_on(int number) {
    pthread_sigmask(SIG_UNBLOCK, &caught, NULL);
    raise(number);
    pthread_sigmask(SIG_BLOCK, &caught, NULL);
}

void oc_signals_wait(oc_duration until) {
    oc_lock_take(&lock);
    while (!woken && oc_lock_wait(&lock, until))
        continue;
    woken = false;
    oc_lock_release(&lock);
}

void oc_signals_wake(void) {
    oc_lock_take(&lock);
    woken = true;
    oc_lock_wake(&lock);
    oc_lock_release(&lock);
}

void oc_signals_end(void) {
    if (handler == NULL)
        return;
    ending = true;
    pthread_kill(thread, SIGHUP);
    pthread_join(thread, NULL);
}
