#include "outcome_text.h"

#include <inttypes.h>
#include <string.h>

#include "offsetctl/base/markdown.h"
#include "offsetctl/report.h"

static oc_check_state state_of(const oc_status *status) {
    if (oc_status_needs_person(status) || status->phase == OC_PHASE_EXPIRED)
        return OC_CHECK_FAILURE;
    bool done = oc_phase_is_over(status->phase) || status->phase == OC_PHASE_IN_SYNC;
    return done ? OC_CHECK_SUCCESS : OC_CHECK_PENDING;
}

oc_check oc_outcome_check(oc_arena *arena, const oc_event *event) {
    const oc_status *status = &event->status;
    const char *phase = oc_phase_text(arena, status), *effect = oc_effect_text(arena, status);
    return (oc_check){
        .commit = event->commit,
        .context = oc_format(arena, "offsetctl/%s/%s", status->kind->name, status->name),
        .state = state_of(status),
        .description = effect != NULL ? oc_format(arena, "%s: %s", phase, effect) : phase};
}

/* Hidden in a comment. It leaves the event's id out, so that a resource that goes back and forth
 * for months does not fill its pull request. */
static const char *tag(oc_arena *arena, const oc_event *event) {
    const oc_status *status = &event->status;
    const char *key = oc_format(arena, "%s %s %s %s", status->kind->name, status->name,
                                event->commit, oc_phase_text(arena, status));
    return oc_format(arena, "<!-- %016" PRIx64 " -->\n", oc_hash(OC_HASH_SEED, key, strlen(key)));
}

/* Of the waits, only one is for somebody to end. */
static bool is_worth_a_comment(const oc_status *status) {
    return state_of(status) != OC_CHECK_PENDING || status->phase == OC_PHASE_DRIFTED ||
           status->reason == OC_REASON_GROUP_ACTIVE;
}

bool oc_outcome_is_news(const oc_event *event, oc_comments earlier, oc_arena *arena) {
    const char *wanted = tag(arena, event);
    OC_EACH (comment, earlier)
        if (strstr(comment->body, wanted) != NULL)
            return false;
    return is_worth_a_comment(&event->status);
}

/* A name that has to be cut stays unique. */
static const char *rollback_name(oc_arena *arena, const char *request) {
    const char *name = oc_format(arena, "rollback-%s", request);
    if (oc_name_is_valid(name))
        return name;
    return oc_format(arena, "%.50s-%08" PRIx32, name,
                     (uint32_t)oc_hash(OC_HASH_SEED, name, strlen(name)));
}

static const char *rollback_section(oc_arena *arena, oc_events events) {
    oc_capture capture;
    FILE *out = oc_capture_begin(&capture);
    OC_EACH (event, events) {
        const oc_status *status = &event->status;
        if (!oc_status_can_roll_back(status))
            continue;
        if (ftell(out) > 0)
            fputs("---\n", out);
        status->kind->words->print_rollback(out, status, rollback_name(arena, status->name), arena);
    }
    oc_bytes manifests = oc_capture_end(&capture, arena);
    if (manifests.len == 0)
        return "";
    return oc_format(arena,
                     "\n#### To roll back\n\nReverting this pull request moves no offset. Merge "
                     "this instead, with the same `drain` if the request had one:\n\n%s",
                     oc_markdown_fence(arena, "yaml", manifests.data));
}

const char *oc_outcome_comment(oc_arena *arena, oc_events events) {
    oc_report report = {.style = OC_REPORT_RESULT, .revision = events.items[0].commit};
    const char *head = OC_OUTCOME_MARKER, *rollback = rollback_section(arena, events);
    OC_EACH (event, events) {
        head = oc_format(arena, "%s%s", head, tag(arena, event));
        OC_PUSH(arena, report.rows, (oc_report_row){.status = event->status});
    }
    if (strlen(rollback) > OC_LONGEST_COMMENT / 2)
        rollback = "\nTo roll back, merge what `offsetctl new rollback NAME` prints.\n";
    size_t room = OC_LONGEST_COMMENT - strlen(head) - strlen(rollback);
    return oc_format(arena, "%s%s%s", head, oc_report_markdown(arena, &report, room), rollback);
}
