/* How RocketMQ names the topics that it keeps for a group. */
#include <string.h>

#include "offsetctl/broker.h"

#define RETRY_PREFIX "%RETRY%"
#define DEAD_LETTER_PREFIX "%DLQ%"
static const char pop_separators[] = "_+"; /* The second is for enableRetryTopicV2. */

/* The rest of `text`, if it starts with `prefix`. It takes NULL, so that calls can be chained. */
static const char *after(const char *text, const char *prefix) {
    return text != NULL && oc_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

oc_topic_role oc_role_of_topic(const char *topic) {
    if (oc_starts_with(topic, RETRY_PREFIX))
        return OC_TOPIC_RETRIES;
    return oc_starts_with(topic, DEAD_LETTER_PREFIX) ? OC_TOPIC_DEAD_LETTERS : OC_TOPIC_ORDINARY;
}

const char *oc_dead_letter_topic_of(const char *group, oc_arena *arena) {
    return oc_format(arena, "%s%s", DEAD_LETTER_PREFIX, group);
}

const char *oc_retry_topic_of(const char *group, oc_arena *arena) {
    return oc_format(arena, "%s%s", RETRY_PREFIX, group);
}

void oc_add_pop_retry_topics(oc_texts *names, const char *group, const char *topic,
                             oc_arena *arena) {
    for (const char *separator = pop_separators; *separator != '\0'; separator++)
        OC_PUSH(arena, *names,
                oc_format(arena, "%s%s%c%s", RETRY_PREFIX, group, *separator, topic));
}

const char *oc_pop_retried_topic(const char *topic, const char *group) {
    const char *rest = after(after(topic, RETRY_PREFIX), group);
    bool separated = rest != NULL && *rest != '\0' && strchr(pop_separators, *rest) != NULL;
    return separated ? rest + 1 : NULL;
}

bool oc_is_retry_topic_of(const char *topic, const char *group) {
    return oc_text_equal(after(topic, RETRY_PREFIX), group) ||
           oc_pop_retried_topic(topic, group) != NULL;
}

const char *oc_group_of_retries(const char *topic) {
    return after(topic, RETRY_PREFIX);
}

const char *oc_group_of_dead_letters(const char *topic) {
    return after(topic, DEAD_LETTER_PREFIX);
}
