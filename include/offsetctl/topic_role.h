/* The topics that RocketMQ keeps for a group. Only its driver knows how they are named, and no
 * Kafka topic can have such a name. Pure. */
#pragma once

#include "offsetctl/text.h"

typedef enum {
    OC_TOPIC_ORDINARY,
    OC_TOPIC_RETRIES, /* Messages that a group has failed on, and will get again. */
    OC_TOPIC_DEAD_LETTERS
} oc_topic_role;

oc_topic_role oc_role_of_topic(const char *topic);

const char *oc_dead_letter_topic_of(const char *group, oc_arena *arena);
/* The retry topic that the group's push consumers read. */
const char *oc_retry_topic_of(const char *group, oc_arena *arena);
/* POP and gRPC consumers have a retry topic for each topic. This adds each name that it may have.
 */
void oc_add_pop_retry_topics(oc_texts *names, const char *group, const char *topic,
                             oc_arena *arena);
/* If `topic` is such a retry topic of the group, the part of it that names the other; or NULL. */
const char *oc_pop_retried_topic(const char *topic, const char *group);
/* Whether it is the group's retry topic of either kind. */
bool oc_is_retry_topic_of(const char *topic, const char *group);
/* The reverse of oc_retry_topic_of() and oc_dead_letter_topic_of(); NULL for another topic. */
const char *oc_group_of_retries(const char *topic);
const char *oc_group_of_dead_letters(const char *topic);
