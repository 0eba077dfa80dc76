/* swapcontext() makes a system call, so it only enters a new stack; jumps do the rest. */
#undef _FORTIFY_SOURCE /* It forbids a jump to another stack. */
#include "fiber.h"

#include <setjmp.h>
#include <stdalign.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

/* Frames that a crash abandons would use up the fake stack. */
const char *__asan_default_options(void) {
    return "detect_stack_use_after_return=0";
}
#define LEAVE_STACK(bottom, size) __sanitizer_start_switch_fiber(NULL, bottom, size)
#define ENTER_STACK(bottom, size) __sanitizer_finish_switch_fiber(NULL, bottom, size)
#else
#define LEAVE_STACK(bottom, size) ((void)(bottom), (void)(size))
#define ENTER_STACK(bottom, size) ((void)(bottom), (void)(size))
#endif

enum { MOST_FIBERS = 64, STACK_BYTES = 256 * 1024 };

struct sim_fiber {
    oc_duration wake_at;
    sim_life *life;
    bool in_use, flying, begun, has_home;
    sim_body *body;
    void *item;
    jmp_buf home; /* The bottom of its stack, from where it takes each new body. */
    jmp_buf resume;
};

static sim_fiber fibers[MOST_FIBERS], *current;
static alignas(max_align_t) char stacks[MOST_FIBERS][STACK_BYTES];
static size_t fibers_used;
static oc_duration now;
static bool halted;

static jmp_buf scheduler;
static const void *scheduler_stack;
static size_t scheduler_stack_bytes;

oc_duration sim_now(void) {
    return now;
}

sim_fiber *sim_self(void) {
    return current;
}

sim_life *sim_own_life(void) {
    return current->life;
}

void sim_halt(void) {
    halted = true;
}

_Noreturn static void to_scheduler(void) {
    LEAVE_STACK(scheduler_stack, scheduler_stack_bytes);
    _longjmp(scheduler, 1);
}

static void take_bodies(void) {
    (void)_setjmp(current->home);
    ENTER_STACK(&scheduler_stack, &scheduler_stack_bytes);
    current->has_home = current->begun = true;
    current->body(current->item);
    current->in_use = false;
    to_scheduler();
}

static void enter_new_stack(char *stack) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(&context, take_bodies, 0);
    setcontext(&context);
}

static void resume_current(void) {
    if (_setjmp(scheduler) != 0) {
        ENTER_STACK(NULL, NULL);
        return;
    }
    LEAVE_STACK(stacks[current - fibers], STACK_BYTES);
    if (!current->has_home)
        enter_new_stack(stacks[current - fibers]);
    _longjmp(current->begun ? current->resume : current->home, 1);
}

static oc_duration due_at(const sim_fiber *fiber) {
    bool held = fiber->life != NULL && !fiber->flying;
    return held ? OC_MAX(fiber->wake_at, fiber->life->frozen_until) : fiber->wake_at;
}

static sim_fiber *next_due(void) {
    sim_fiber *next = NULL;
    oc_duration soonest = INT64_MAX;
    for (sim_fiber *fiber = fibers; fiber < fibers + fibers_used; fiber++) {
        if (fiber->in_use && due_at(fiber) < soonest) {
            next = fiber;
            soonest = due_at(fiber);
        }
    }
    OC_ASSERT(next != NULL && soonest < SIM_FOREVER);
    now = OC_MAX(now, soonest);
    return next;
}

static bool is_free(const sim_fiber *fiber) {
    bool dead = fiber->life != NULL && fiber->life->frozen_until == SIM_FOREVER;
    return !fiber->in_use || (dead && !fiber->flying && fiber != current);
}

sim_fiber *sim_spawn(sim_body *body, void *item, sim_life *life) {
    sim_fiber *fiber = fibers;
    while (fiber < fibers + fibers_used && !is_free(fiber))
        fiber++;
    fibers_used += fiber == fibers + fibers_used;
    OC_ASSERT(fibers_used <= MOST_FIBERS);
    fiber->wake_at = now - 1;
    fiber->life = life;
    fiber->in_use = true;
    fiber->flying = fiber->begun = false;
    fiber->body = body;
    fiber->item = item;
    return fiber;
}

void sim_run(sim_body *body) {
    now = 0;
    fibers_used = 0;
    halted = false;
    sim_spawn(body, NULL, NULL);
    while (!halted) {
        current = next_due();
        resume_current();
    }
}

void sim_sleep(oc_duration duration) {
    current->wake_at = OC_MIN(now + duration, SIM_FOREVER);
    if (_setjmp(current->resume) == 0)
        to_scheduler();
    ENTER_STACK(NULL, NULL);
}

void sim_fly(oc_duration duration) {
    current->flying = true;
    sim_sleep(duration);
    current->flying = false;
}

void sim_wake(sim_fiber *fiber, oc_duration within) {
    if (fiber != NULL)
        fiber->wake_at = OC_MIN(fiber->wake_at, now + within);
}

void sim_signal(sim_event *event) {
    event->happened = true;
    sim_wake(event->waiter, 0);
}

bool sim_await(sim_event *event, oc_duration patience) {
    if (!event->happened && patience > 0) {
        event->waiter = current;
        sim_sleep(patience);
        event->waiter = NULL;
    }
    return event->happened;
}
