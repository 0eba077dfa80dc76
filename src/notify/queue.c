#include "queue.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct queued {
    char *id;        /* First, for oc_by_name(). */
    oc_arena *arena; /* Holds the event; NULL once it is settled. */
    oc_event event;
    bool in_flight, forgotten;
    struct oc_queued_list *list;
    TAILQ_ENTRY(queued) link;
} entry;

static entry *new_entry(const oc_event *event) {
    entry *e = calloc(1, sizeof *e);
    OC_ASSERT(e != NULL);
    e->id = strdup(event->id);
    OC_ASSERT(e->id != NULL);
    e->arena = oc_arena_new();
    e->event = (oc_event){.id = e->id,
                          .type = event->type,
                          .at = event->at,
                          .status = oc_status_copy(e->arena, &event->status),
                          .commit = oc_text_copy(e->arena, event->commit),
                          .author = oc_text_copy(e->arena, event->author),
                          .verdict = oc_text_copy(e->arena, event->verdict),
                          .advice = oc_text_copy(e->arena, event->advice)};
    return e;
}

static entry *find(const oc_queue *queue, const char *id) {
    entry **found = tfind(&id, &queue->by_id, oc_by_name);
    return found != NULL ? *found : NULL;
}

static void free_entry(void *item) {
    entry *e = item;
    oc_arena_free(e->arena);
    free(e->id);
    free(e);
}

static void settle(oc_queue *queue, entry *e) {
    if (e->arena != NULL)
        TAILQ_REMOVE(e->list, e, link);
    oc_arena_free(e->arena);
    e->arena = NULL;
    if (e->forgotten) {
        tdelete(e, &queue->by_id, oc_by_name);
        free_entry(e);
    }
}

void oc_queue_init(oc_queue *queue) {
    queue->by_id = NULL;
    queue->all_aside = false;
    TAILQ_INIT(&queue->pending);
    TAILQ_INIT(&queue->aside);
}

void oc_queue_destroy(oc_queue *queue) {
    tdestroy(queue->by_id, free_entry);
}

static bool belongs_aside(const oc_queue *queue, const oc_event *event) {
    if (queue->all_aside)
        return true;
    for (const entry *e = TAILQ_FIRST(&queue->aside); e != NULL; e = TAILQ_NEXT(e, link))
        if (oc_text_equal(e->event.commit, event->commit))
            return true;
    return false;
}

void oc_queue_add(oc_queue *queue, const oc_event *event) {
    entry *e = find(queue, event->id);
    if (e == NULL) {
        e = new_entry(event);
        OC_ASSERT(tsearch(e, &queue->by_id, oc_by_name) != NULL);
        e->list = belongs_aside(queue, event) ? &queue->aside : &queue->pending;
        TAILQ_INSERT_TAIL(e->list, e, link);
    }
    e->forgotten = false;
}

void oc_queue_forget(oc_queue *queue, const char *id) {
    entry *e = find(queue, id);
    if (e == NULL)
        return;
    e->forgotten = true;
    if (!e->in_flight)
        settle(queue, e);
}

bool oc_queue_has_pending(const oc_queue *queue) {
    return !TAILQ_EMPTY(&queue->pending);
}

bool oc_queue_has_aside(const oc_queue *queue) {
    return !TAILQ_EMPTY(&queue->aside);
}

bool oc_queue_has_settled(const oc_queue *queue, const char *id) {
    const entry *e = find(queue, id);
    return e != NULL && e->arena == NULL;
}

oc_events oc_queue_lend(oc_queue *queue, size_t most, oc_arena *arena) {
    oc_events events = {0};
    for (entry *e = TAILQ_FIRST(&queue->pending); e != NULL && events.len < most;
         e = TAILQ_NEXT(e, link)) {
        e->in_flight = true;
        OC_PUSH(arena, events, e->event);
    }
    return events;
}

void oc_queue_return(oc_queue *queue, size_t settled) {
    size_t index = 0;
    for (entry *e = TAILQ_FIRST(&queue->pending), *next; e != NULL && e->in_flight; e = next) {
        next = TAILQ_NEXT(e, link);
        e->in_flight = false;
        if (index++ < settled || e->forgotten)
            settle(queue, e);
    }
}

void oc_queue_set_aside(oc_queue *queue, const char *commit) {
    queue->all_aside = commit == NULL;
    for (entry *e = TAILQ_FIRST(&queue->pending), *next; e != NULL; e = next) {
        next = TAILQ_NEXT(e, link);
        if (commit == NULL || oc_text_equal(e->event.commit, commit)) {
            TAILQ_REMOVE(&queue->pending, e, link);
            e->list = &queue->aside;
            TAILQ_INSERT_TAIL(&queue->aside, e, link);
        }
    }
}

void oc_queue_take_back(oc_queue *queue) {
    queue->all_aside = false;
    for (entry *e = TAILQ_FIRST(&queue->aside); e != NULL; e = TAILQ_NEXT(e, link))
        e->list = &queue->pending;
    TAILQ_CONCAT(&queue->pending, &queue->aside, link);
}
