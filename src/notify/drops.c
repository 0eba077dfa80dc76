#include "offsetctl/notify.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/base/clock.h"

typedef struct entry {
    oc_drop_count drops;
    struct entry *next;
    char name[];
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry *entries; /* They last as long as the process. */

static entry *entry_for(const char *receiver) {
    entry **at = &entries;
    while (*at != NULL && strcmp((*at)->name, receiver) != 0)
        at = &(*at)->next;
    if (*at == NULL) {
        size_t size = strlen(receiver) + 1;
        *at = calloc(1, sizeof(entry) + size);
        OC_ASSERT(*at != NULL);
        (*at)->drops.receiver = memcpy((*at)->name, receiver, size);
    }
    return *at;
}

void oc_drops_add(const char *receiver, size_t events) {
    oc_time now = oc_clock_now();
    pthread_mutex_lock(&lock);
    oc_drop_count *drops = &entry_for(receiver)->drops;
    drops->count += (int64_t)events;
    if (events > 0)
        drops->last_at = now;
    pthread_mutex_unlock(&lock);
}

oc_drop_counts oc_drops_so_far(oc_arena *arena) {
    oc_drop_counts counts = {0};
    pthread_mutex_lock(&lock);
    for (const entry *each = entries; each != NULL; each = each->next)
        OC_PUSH(arena, counts, each->drops);
    pthread_mutex_unlock(&lock);
    return counts;
}
