/* One receiver's events in order, and the ids of those that are settled but not yet forgotten. One
 * thread at a time. */
#pragma once

#include <sys/queue.h>

#include "offsetctl/model.h"

typedef struct {
    void *by_id; /* A search tree of every entry. */
    TAILQ_HEAD(oc_queued_list, queued) pending, aside;
    bool all_aside; /* New events go aside too. */
} oc_queue;

void oc_queue_init(oc_queue *queue);
void oc_queue_destroy(oc_queue *queue);

/* Copies the event, unless it has that id already. */
void oc_queue_add(oc_queue *queue, const oc_event *event);
void oc_queue_forget(oc_queue *queue, const char *id);
bool oc_queue_has_pending(const oc_queue *queue);
bool oc_queue_has_aside(const oc_queue *queue);
bool oc_queue_has_settled(const oc_queue *queue, const char *id);

/* The first events, which stay valid until they are returned, even if they are forgotten. */
oc_events oc_queue_lend(oc_queue *queue, size_t most, oc_arena *arena);
/* The first `settled` of them leave the queue. */
void oc_queue_return(oc_queue *queue, size_t settled);

/* Keeps the events of `commit`, or all if it is NULL, from being lent. Later ones join them, so
 * that they stay in order. */
void oc_queue_set_aside(oc_queue *queue, const char *commit);
/* What was set aside becomes pending again. Nothing may be lent meanwhile. */
void oc_queue_take_back(oc_queue *queue);
