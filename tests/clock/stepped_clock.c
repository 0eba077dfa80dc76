/* Preloaded, this shifts a program's wall clock. $STEPPED_CLOCK names a symbolic link whose target
 * is the shift in seconds, so a test can replace it in one step while the program runs. */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Libraries keep the true time, because they hand it to the kernel as the end of a wait. */
static bool is_in_program(const void *address) {
    Dl_info caller, program;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number. */
    return dladdr(address, &caller) != 0 && dladdr((void *)getauxval(AT_PHDR), &program) != 0 &&
           caller.dli_fbase == program.dli_fbase;
}

static long shift(void) {
    char seconds[32] = "";
    const char *link = getenv("STEPPED_CLOCK");
    if (link == NULL || readlink(link, seconds, sizeof seconds - 1) < 0)
        return 0;
    return strtol(seconds, NULL, 10);
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    int rc = (int)syscall(SYS_clock_gettime, clock, now);
    if (rc == 0 && clock == CLOCK_REALTIME && is_in_program(__builtin_return_address(0)))
        now->tv_sec += shift();
    return rc;
}
