/* The forge is believed about who approved which commit. What that commit holds, and whether the
 * pull request showed it as a change, is read from git. */
#include "inquiry.h"

#include <inttypes.h>
#include <stdlib.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/forge/pull_requests.h"

/* docs/approvals.md states the second. */
enum { MOST_COMMITS = 25, MOST_LATER_COMMITS = 100 };

typedef struct {
    oc_inquiry *inquiry;
    oc_source *source;
    oc_forge *forge;
    oc_texts named; /* All whom the policy names as approvers. */
    oc_commit_line line;
    oc_map by_commit; /* The oc_pull_requests that the forge has given for each. */
    oc_arena *arena;
} work;

/* A pull request, with one file as its reviewers saw it before and after. */
typedef struct {
    oc_pull_request pull;
    const char *fork; /* Where its commits left the branch; NULL if that cannot be seen. */
    const char *file;
    oc_manifests before, after;
    oc_arena *file_arena;
} candidate;
typedef OC_VEC(candidate) candidates;

static int ask_about_commit(oc_pull_requests *out, work *w, const char *commit, oc_error *err) {
    const oc_pull_requests *known = oc_map_get(&w->by_commit, commit);
    if (known != NULL) {
        *out = *known;
        return 0;
    }
    if (oc_forge_pull_requests_of(out, w->forge, commit, w->arena, err) < 0)
        return -1;
    oc_map_put(&w->by_commit, commit, oc_copy(w->arena, out, 1, sizeof *out), w->arena);
    return 0;
}

/* The commits of a rebased pull request lie in a row, so the next that has one is its last. */
static int find_pull_requests(oc_pull_requests *out, work *w, size_t index, oc_error *err) {
    size_t later =
        oc_forge_knows_only_last_commits(w->forge) ? OC_MIN(index, (size_t)MOST_LATER_COMMITS) : 0;
    *out = (oc_pull_requests){0};
    for (size_t i = 0; i <= later && out->len == 0; i++)
        if (ask_about_commit(out, w, w->line.items[index - i].id, err) < 0)
            return -1;
    return 0;
}

static int examine(candidate *c, work *w, oc_error *err) {
    oc_pull_request *pull = &c->pull;
    bool has_head = false;
    if (oc_forge_read_approvals(pull, w->forge, w->named, w->arena, err) < 0)
        return -1;
    if (pull->head != NULL && pull->base != NULL &&
        oc_source_fetch_commit(&has_head, w->source, pull->head, pull->ref, err) < 0)
        return -1;
    oc_error ignored;
    if (has_head)
        (void)oc_source_merge_base(&c->fork, w->source, pull->base, pull->head, w->arena, &ignored);
    return 0;
}

static int read_both_sides(candidate *c, work *w, const char *file, oc_error *err) {
    if (oc_text_equal(c->file, file))
        return 0;
    oc_arena_free(c->file_arena);
    c->file_arena = oc_arena_new();
    c->file = NULL;
    if (oc_read_file_manifests(&c->before, w->source, c->fork, file, c->file_arena, err) < 0 ||
        oc_read_file_manifests(&c->after, w->source, c->pull.head, file, c->file_arena, err) < 0)
        return -1;
    c->file = file;
    return 0;
}

/* Leaves *out as it is if the pull request did not bring the manifest. */
static int judge(oc_review_answer *out, candidate *c, work *w, const oc_arrival *manifest,
                 oc_error *err) {
    const oc_pull_request *pull = &c->pull;
    oc_arena *arena = w->arena;
    const char *name = oc_format(arena, "pull request #%" PRId64, pull->number);
    if (!oc_text_equal(pull->branch, w->inquiry->branch)) {
        out->remark = oc_format(arena, "%s went into another branch", name);
    } else if (c->fork == NULL) {
        out->remark = oc_format(arena, "the commits of %s can no longer be fetched", name);
    } else if (read_both_sides(c, w, manifest->file, err) < 0) {
        return -1;
    } else if (oc_manifests_have(&c->before, manifest)) {
        return 0;
    } else if (!oc_manifests_have(&c->after, manifest)) {
        out->remark = oc_format(arena, "the last commit of %s does not have it as it stands", name);
    } else {
        out->review = (oc_review){pull->number, pull->approvers, manifest->file};
        out->remark = pull->uncounted.len > 0 ? oc_texts_join(arena, pull->uncounted, 3) : NULL;
    }
    return 0;
}

/* A commit may be in several pull requests, and the one with the most approvers counts. */
static int answer(oc_inquiry_item *item, candidates all, work *w, oc_error *err) {
    const oc_commit_summary *commit = &w->line.items[item->manifest.arrived];
    oc_review_answer *best = &item->answer;
    *best = (oc_review_answer){.commit = commit->id};
    OC_EACH (c, all) {
        oc_review_answer next = {.commit = commit->id};
        if (judge(&next, c, w, &item->manifest, err) < 0)
            return -1;
        if (best->review.pull_request == 0 ||
            next.review.approvers.len > best->review.approvers.len)
            *best = next;
    }
    best->is_too_early = all.len == 0 && llabs(oc_clock_now() - commit->time) <
                                             oc_forge_linking_time(w->forge, commit->committer);
    return 0;
}

/* All of `items` arrived with one commit. */
static int answer_together(oc_inquiry_item *items, size_t count, work *w, oc_error *err) {
    oc_pull_requests pulls;
    candidates all = {0};
    int rc = find_pull_requests(&pulls, w, items->manifest.arrived, err);
    for (size_t i = 0; rc == 0 && i < pulls.len; i++) {
        OC_PUSH(w->arena, all, (candidate){.pull = pulls.items[i]});
        if (oc_text_equal(pulls.items[i].branch, w->inquiry->branch))
            rc = examine(OC_LAST(all), w, err);
    }
    for (size_t i = 0; rc == 0 && i < count; i++) {
        rc = answer(&items[i], all, w, err);
        items[i].is_answered = rc == 0;
    }
    OC_EACH (c, all)
        oc_arena_free(c->file_arena);
    return rc;
}

static void fail(oc_inquiry_item *items, size_t count, const oc_error *err, oc_arena *arena) {
    oc_fault fault = oc_fault_of(arena, err);
    for (oc_inquiry_item *item = items; item < items + count; item++) {
        if (!item->is_answered)
            item->answer = (oc_review_answer){.fault = fault};
        item->is_answered = true;
    }
}

static int by_arrival(const void *a, const void *b) {
    const oc_arrival *left = a, *right = b;
    return left->arrived != right->arrived ? (left->arrived > right->arrived ? 1 : -1)
                                           : oc_text_compare(left->file, right->file);
}

/* A fault of one pull request stops no other. */
static int answer_all(work *w, oc_error *err) {
    oc_inquiry *inquiry = w->inquiry;
    oc_arrivals arrivals = {0};
    inquiry->forge_is_away = inquiry->retry_after > 0;
    if (inquiry->forge_is_away)
        return oc_fail(err, OC_REASON_FORGE_FAILED, "the forge has asked for a pause");
    OC_EACH (item, inquiry->items)
        OC_PUSH(w->arena, arrivals, &item->manifest);
    if (oc_find_arrivals(&w->line, arrivals, w->source, inquiry->revision, w->arena, err) < 0)
        return -1;
    OC_SORT(inquiry->items, by_arrival);
    oc_inquiry_item *first = inquiry->items.items, *end = first + inquiry->items.len;
    for (int commits = 0; first < end && commits < MOST_COMMITS && !inquiry->stop; commits++) {
        size_t count = 1;
        while (first + count < end && first[count].manifest.arrived == first->manifest.arrived)
            count++;
        if (answer_together(first, count, w, err) < 0) {
            inquiry->forge_is_away = err->reason == OC_REASON_FORGE_FAILED &&
                                     oc_forge_is_away(&inquiry->retry_after, w->forge);
            if (inquiry->forge_is_away)
                return -1;
            fail(first, count, err, w->arena);
        }
        first += count;
    }
    return 0;
}

static bool is_stopped(void *inquiry) {
    return ((oc_inquiry *)inquiry)->stop;
}

void oc_inquiry_run(void *item, oc_arena *arena) {
    oc_inquiry *inquiry = item;
    const oc_config *config = inquiry->config;
    work w = {.inquiry = inquiry, .arena = arena};
    OC_EACH (entry, config->policy)
        OC_EACH (login, entry->approvers)
            OC_PUSH(arena, w.named, *login);
    oc_error err;
    if (oc_source_open(&w.source, oc_config_git(config), &err) < 0 ||
        oc_forge_new(&w.forge, &config->forge,
                     (oc_forge_callbacks){.cancelled = is_stopped, .context = inquiry}, &err) < 0 ||
        answer_all(&w, &err) < 0)
        fail(inquiry->items.items, inquiry->items.len, &err, arena);
    oc_forge_free(w.forge);
    oc_source_free(w.source);
}
