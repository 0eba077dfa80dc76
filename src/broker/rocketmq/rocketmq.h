/* The operations of broker.h, as this folder's files provide them. */
#pragma once

#include "layout.h"
#include "offsetctl/broker.h"

int oc_rmq_list_groups(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err);
int oc_rmq_list_topics(oc_texts *out, oc_broker *broker, oc_arena *arena, oc_error *err);
int oc_rmq_read_groups(oc_broker *broker, oc_groups groups, unsigned flags, oc_arena *arena,
                       oc_error *err);
int oc_rmq_read_topics(oc_broker *broker, oc_topics topics, unsigned flags, oc_arena *arena,
                       oc_error *err);
int oc_rmq_find_times(oc_broker *broker, oc_time_lookups lookups, oc_arena *arena, oc_error *err);
void oc_rmq_write_offsets(oc_broker *broker, oc_writes writes, oc_duration send_by,
                          oc_arena *arena);

int oc_rmq_peek(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err);
int oc_rmq_open_reader(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err);
int oc_rmq_open_sender(oc_sender **out, oc_broker *broker, oc_sent *sent, void *context,
                       oc_error *err);
