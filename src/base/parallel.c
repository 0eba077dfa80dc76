#include <pthread.h>

#include "offsetctl/system.h"

typedef struct {
    oc_work *work;
    void *item;
    oc_arena *arena;
    pthread_t thread;
} task;

static void *run_task(void *argument) {
    task *self = argument;
    self->work(self->item, self->arena);
    return NULL;
}

void oc_parallel(oc_work *work, void *items, size_t count, size_t size, oc_arena *arena) {
    if (count == 0)
        return;
    task *tasks = oc_alloc(arena, count, sizeof *tasks);
    for (size_t i = 1; i < count; i++) {
        tasks[i] = (task){.work = work, .item = (char *)items + i * size, .arena = oc_arena_new()};
        int failure = pthread_create(&tasks[i].thread, NULL, run_task, &tasks[i]);
        OC_ASSERT(failure == 0);
    }
    work(items, arena);
    for (size_t i = 1; i < count; i++) {
        pthread_join(tasks[i].thread, NULL);
        oc_arena_adopt(arena, tasks[i].arena);
    }
}
