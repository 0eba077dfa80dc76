/* After the merge: a status for each resource on its commit, and a comment on the pull request. */
#include "outcome_text.h"

/* Of resources in one attempt, and so in one comment. */
enum { MOST_RESOURCES = 25 };

static bool same_resource(const oc_event *a, const oc_event *b) {
    return a->status.kind == b->status.kind && oc_text_equal(a->status.name, b->status.name) &&
           oc_text_equal(a->commit, b->commit);
}

/* A phase that has passed by the time that it could be reported is not. The backup of an applied
 * request is in every later event too. */
static bool is_overtaken(oc_events events, size_t index) {
    for (size_t later = index + 1; later < events.len; later++)
        if (same_resource(&events.items[index], &events.items[later]))
            return true;
    return false;
}

/* Takes events of one commit from the front; returns those that are still current. */
static oc_events take(size_t *taken, oc_events events, oc_arena *arena) {
    oc_events current = {0};
    for (*taken = 0; *taken < events.len && current.len < MOST_RESOURCES; ++*taken) {
        if (!oc_text_equal(events.items[*taken].commit, events.items[0].commit))
            break;
        if (!is_overtaken(events, *taken))
            OC_PUSH(arena, current, events.items[*taken]);
    }
    return current;
}

static oc_events news_among(oc_events events, oc_comments earlier, oc_arena *arena) {
    oc_events news = {0};
    OC_EACH (event, events)
        if (oc_outcome_is_news(event, earlier, arena))
            OC_PUSH(arena, news, *event);
    return news;
}

static int comment(oc_forge *forge, oc_events events, oc_arena *arena, oc_error *err) {
    oc_comments earlier = {0};
    int64_t pull_request;
    events = news_among(events, earlier, arena);
    if (events.len == 0)
        return 0;
    if (oc_forge_merged_by(&pull_request, forge, events.items[0].commit, arena, err) < 0)
        return -1;
    if (pull_request == 0)
        return 0;
    if (oc_forge_own_comments(&earlier, forge, pull_request, OC_OUTCOME_MARKER, arena, err) < 0)
        return -1;
    oc_events news = news_among(events, earlier, arena);
    if (news.len == 0)
        return 0;
    return oc_forge_add_comment(forge, pull_request, oc_outcome_comment(arena, news), arena, err);
}

static int set_checks(oc_forge *forge, oc_events events, oc_arena *arena, oc_error *err) {
    OC_EACH (event, events) {
        oc_check check = oc_outcome_check(arena, event);
        if (oc_forge_set_check(forge, &check, arena, err) < 0)
            return -1;
    }
    return 0;
}

/* A 403 or a 404 may be about one pull request or commit alone, such as one that is locked. */
static oc_setback last_setback(const oc_forge *forge) {
    int status = forge->setback.status;
    if (forge->setback.no_such_commit)
        return OC_SETBACK_BAD_EVENT;
    oc_setback setback = oc_setback_of(status, forge->setback.worth_retrying);
    return setback == OC_SETBACK_REFUSED && (status == 403 || status == 404)
               ? OC_SETBACK_COMMIT_REFUSED
               : setback;
}

int oc_forge_report_outcome(oc_attempt *out, oc_forge *forge, oc_events events, oc_arena *arena,
                            oc_error *err) {
    *out = (oc_attempt){0};
    oc_events current = take(&out->events, events, arena);
    bool commented = comment(forge, current, arena, err) == 0;
    out->setback = commented ? OC_SETBACK_BAD_EVENT : last_setback(forge);
    /* A refused comment still leaves the statuses to set. Of two setbacks, the one that is tried
     * again sooner counts. */
    if (out->setback >= OC_SETBACK_COMMIT_REFUSED) {
        if (set_checks(forge, current, arena, err) == 0)
            return commented ? 0 : -1;
        out->setback = OC_MIN(out->setback, last_setback(forge));
    }
    out->retry_after = forge->setback.retry_after;
    return -1;
}
