/* A commit's statuses, and the pull request that it came from. */
#include <string.h>

#include "api.h"

enum { LONGEST_DESCRIPTION = 140, LONGEST_CONTEXT = 255, LONGEST_LINK = 255 };

static const char *check_body(const oc_forge *forge, const oc_check *check, oc_arena *arena) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_put_text(&json, "state", forge->service->states[check->state]);
    oc_json_put_text(&json, "context", oc_text_clean(arena, check->context, LONGEST_CONTEXT));
    oc_json_put_text(&json, "description",
                     oc_text_clean(arena, check->description, LONGEST_DESCRIPTION));
    if (check->link != NULL && strlen(check->link) <= LONGEST_LINK)
        oc_json_put_text(&json, "target_url", check->link);
    if (check->ref != NULL)
        oc_json_put_text(&json, "ref", check->ref);
    oc_json_close_object(&json);
    return oc_capture_end(&capture, arena).data;
}

/* Gitea answers 500 for a commit that it does not have, which must not be retried for ever. */
static int explain_gitea_error(oc_forge *forge, const char *commit, oc_arena *arena,
                               oc_error *err) {
    const char *url = oc_format(arena, "%s/git/commits/%s", forge->repository, commit);
    oc_http_response response;
    oc_error ignored;
    oc_forge_call(&response, forge, "GET", url, NULL, arena, &ignored);
    forge->setback.worth_retrying = response.status != 404;
    forge->setback.no_such_commit = response.status == 404;
    if (response.status == 404)
        return oc_fail(err, OC_REASON_FORGE_FAILED, "forge.repository has no such commit");
    return -1;
}

int oc_forge_set_check(oc_forge *forge, const oc_check *check, oc_arena *arena, oc_error *err) {
    const char *commit = oc_url_escape(arena, oc_bytes_of(check->commit));
    const char *url = oc_format(arena, "%s/statuses/%s", forge->repository, commit);
    oc_http_response response;
    if (oc_forge_call(&response, forge, "POST", url, check_body(forge, check, arena), arena, err) ==
        0)
        return 0;
    /* GitLab's way to say that it is running already. */
    if (response.status == 400 && strstr(response.body.data, "Cannot transition status") != NULL)
        return 0;
    if (forge->service->fails_unknown_commit && response.status == 500)
        return explain_gitea_error(forge, commit, arena, err);
    return -1;
}

/* 0 unless it was merged: an open one may hold the commit too. */
static int64_t merged_number(const oc_json *pull_request) {
    if (oc_json_text(oc_json_get(pull_request, "merged_at")) == NULL &&
        !oc_text_equal(oc_json_text(oc_json_get(pull_request, "state")), "merged"))
        return 0;
    return oc_json_int(oc_json_get(pull_request, "iid"),
                       oc_json_int(oc_json_get(pull_request, "number"), 0));
}

int oc_forge_merged_by(int64_t *out, oc_forge *forge, const char *commit, oc_arena *arena,
                       oc_error *err) {
    commit = oc_url_escape(arena, oc_bytes_of(commit));
    const char *url = oc_format(arena, "%s/%s/%s/%s", forge->repository, forge->service->commits,
                                commit, forge->service->merged_by);
    oc_json *answer;
    *out = 0;
    if (oc_forge_get(&answer, NULL, forge, url, arena, err) < 0)
        return forge->service->misses_unmerged && forge->setback.status == 404 ? 0 : -1;
    *out = merged_number(answer); /* Gitea gives one, the others a list. */
    for (size_t i = 0; i < oc_json_len(answer) && *out == 0; i++)
        *out = merged_number(oc_json_at(answer, i));
    oc_json_free(answer);
    return 0;
}
