/* The forge's token, and what the forge says of the branches' protection. */
#include <string.h>
#include <strings.h>

#include "checks.h"
#include "offsetctl/forge/inspect.h"

#define SEE "see \"Branch protection\" in docs/deploying.md."
#define PROTECT "Forbid force-pushes and deletion on it; " SEE
#define ALLOW_FORCE "Let offsetctl force-push to it; " SEE

static const char *short_name(const char *branch) {
    return branch + (oc_starts_with(branch, "refs/heads/") ? strlen("refs/heads/") : 0);
}

/* The remote's name at the forge; NULL if it is on another server than the source. */
static const char *repository_of(const oc_config *config, const char *url, oc_arena *arena) {
    if (oc_text_equal(url, config->source.url))
        return config->forge.repository;
    const char *host = oc_git_server_of(url, arena).host;
    const char *sources = oc_git_server_of(config->source.url, arena).host;
    if (host == NULL || sources == NULL || strcasecmp(host, sources) != 0)
        return NULL;
    oc_url parts;
    const char *path = strstr(url, "://") != NULL && oc_url_parse(&parts, url, arena)
                           ? parts.path
                           : strrchr(url, ':') + 1;
    char *name = oc_format(arena, "%s", path + strspn(path, "/"));
    name[strlen(name) - oc_ends_with(name, "/")] = '\0';
    name[strlen(name) - (oc_ends_with(name, ".git") ? strlen(".git") : 0)] = '\0';
    return name;
}

static int inspect(oc_branch_facts *out, oc_forge_config forge, const oc_config *config,
                   const char *url, const char *branch, oc_arena *arena, oc_error *err) {
    forge.repository = repository_of(config, url, arena);
    if (forge.repository == NULL)
        return oc_fail(err, OC_REASON_FORGE_FAILED, "its repository is not on the forge");
    oc_forge *handle = NULL;
    int rc = oc_forge_new(&handle, &forge, (oc_forge_callbacks){0}, err);
    if (rc == 0)
        rc = oc_forge_inspect_branch(out, handle, short_name(branch), arena, err);
    oc_forge_free(handle);
    return rc;
}

/* `obstacle` says why the forge cannot be asked, or is NULL. */
static bool ask(oc_branch_facts *facts, oc_findings *out, const oc_config *config, const char *url,
                const char *branch, const char *obstacle, const char *remedy) {
    oc_error err;
    if (obstacle == NULL &&
        inspect(facts, config->forge, config, url, branch, out->arena, &err) == 0)
        return true;
    oc_find(out, OC_FOUND_UNCHECKED, "protection", obstacle != NULL ? obstacle : err.message,
            remedy);
    return false;
}

/* Gitea lets anyone who may read begin a push. The forge knows more, but only of the account that
 * asks. The remote's token goes to no server that does not get it already. */
static void check_push(oc_findings *out, const oc_config *config, const oc_remote_config *remote,
                       bool can_ask) {
    oc_arena *arena = out->arena;
    oc_forge_config forge = config->forge;
    forge.token = remote->token;
    const char *origin = oc_url_origin(arena, remote->url);
    oc_branch_facts facts = {0};
    oc_error ignored;
    if (origin == NULL && oc_git_server_of(remote->url, arena).host == NULL)
        return;
    if (!can_ask || origin == NULL || forge.api == NULL || !oc_token_is_given(&remote->token) ||
        !oc_text_equal(origin, oc_url_origin(arena, forge.api)) ||
        inspect(&facts, forge, config, remote->url, remote->branch, arena, &ignored) < 0)
        facts.takes_push = OC_UNTOLD;
    if (facts.takes_push == OC_TOLD_YES)
        oc_find_ok(out, "push", "the forge says that the login's account may push to %s",
                   remote->branch);
    else if (facts.takes_push == OC_TOLD_NO)
        oc_find(out, OC_FOUND_FAILED, "push",
                oc_format(arena, "the forge says that the login's account may not push to %s",
                          remote->branch),
                "Let it write to the repository, and add it to those whom the branch's rule lets "
                "push.");
    else
        oc_find(out, OC_FOUND_UNCHECKED, "push",
                "only a real push shows whether the server's rules take it",
                remote == &config->state ? "`offsetctl init` makes the first."
                                         : "`offsetctl snapshot` makes one.");
}

static void check_ledger(oc_findings *out, const oc_installation *it, const char *obstacle) {
    const oc_remote_config *remote = &it->config->state;
    oc_branch_facts facts;
    if (it->ledger == NULL)
        obstacle = "the ledger could not be read";
    check_push(out, it->config, remote, obstacle == NULL);
    if (!ask(&facts, out, it->config, remote->url, remote->branch, obstacle, PROTECT))
        return;
    if (facts.allows_force == OC_TOLD_YES || facts.allows_deletion == OC_TOLD_YES)
        oc_find(out, OC_FOUND_FAILED, "protection",
                oc_format(out->arena, "%s can be %s, after which finished requests could run again",
                          remote->branch,
                          facts.allows_force == OC_TOLD_YES ? "force-pushed" : "deleted"),
                PROTECT);
    else if (facts.allows_force == OC_UNTOLD || facts.allows_deletion == OC_UNTOLD)
        oc_find(
            out, OC_FOUND_UNCHECKED, "protection",
            oc_format(out->arena, "%s has a rule, but the token may not read it", remote->branch),
            "See that it forbids force-pushes and deletion, or run this once with an "
            "administrator's token.");
    else
        oc_find_ok(out, "protection", "the forge's rules forbid force-pushes and deletion on %s",
                   remote->branch);
}

static void check_snapshots(oc_findings *out, const oc_installation *it, const char *obstacle) {
    const oc_remote_config *remote = &it->config->snapshots.remote;
    oc_branch_facts facts;
    if (obstacle == NULL && !it->has_snapshots_branch)
        obstacle = "there is no snapshot yet";
    check_push(out, it->config, remote, obstacle == NULL);
    if (!ask(&facts, out, it->config, remote->url, remote->branch, obstacle, ALLOW_FORCE))
        return;
    if (facts.allows_force == OC_TOLD_YES)
        oc_find_ok(out, "protection", "%s allows force-pushes, by which snapshots are stored",
                   remote->branch);
    else if (facts.allows_force == OC_TOLD_NO) /* GitHub does not say who may bypass a rule. */
        oc_find(out, it->config->forge.kind == OC_FORGE_GITHUB ? OC_FOUND_WARNING : OC_FOUND_FAILED,
                "protection",
                oc_format(out->arena, "%s forbids force-pushes, by which snapshots are stored",
                          remote->branch),
                ALLOW_FORCE);
    else
        oc_find(
            out, OC_FOUND_UNCHECKED, "protection",
            oc_format(out->arena, "%s has a rule, but the token may not read it", remote->branch),
            ALLOW_FORCE);
}

static void check_source(oc_findings *out, const oc_config *config, const char *branch) {
    static const char remedy[] = "Require a pull request and a review; " SEE;
    oc_branch_facts facts;
    if (!ask(&facts, out, config, config->source.url, branch, NULL, remedy))
        return;
    if (facts.is_protected)
        oc_find_ok(out, "protection", "%s has a protection rule", branch);
    else
        oc_find(out, OC_FOUND_WARNING, "protection",
                oc_format(out->arena,
                          "%s is not protected, so it takes a push that nobody has reviewed",
                          branch),
                remedy);
}

/* Gives why the forge cannot be asked about branches, or NULL. */
static const char *check_token(oc_repository_facts *facts, oc_findings *out,
                               const oc_forge_config *config, bool needs_approvals) {
    if (config->kind == OC_FORGE_NONE)
        return "only a forge can say, and the config has none";
    if (!oc_token_is_given(&config->token) && config->unresolved.reason == OC_REASON_NONE) {
        oc_find(out, OC_FOUND_UNCHECKED, "login", "the forge has no token",
                "Set forge.token to have outcomes reported.");
        return "the forge has no token";
    }
    oc_forge *forge = NULL;
    oc_error err;
    bool is_read = oc_forge_new(&forge, config, (oc_forge_callbacks){0}, &err) == 0 &&
                   oc_forge_inspect_repository(facts, forge, out->arena, &err) == 0;
    bool reads_pulls = is_read && oc_forge_try_pull_requests(forge, out->arena, &err) == 0;
    oc_forge_free(forge);
    if (!is_read) {
        oc_find(out, OC_FOUND_FAILED, "login", err.message,
                "Check `forge` in the config; see docs/pull-requests.md.");
        return "the forge could not be asked";
    }
    oc_find_ok(out, "login", "the token reads %s", config->repository);
    if (reads_pulls)
        oc_find_ok(out, "approvals", "the token lists its pull requests");
    else
        oc_find(out, needs_approvals ? OC_FOUND_FAILED : OC_FOUND_WARNING, "approvals", err.message,
                "Let the token read pull requests; see docs/approvals.md.");
    if (facts->may_write == OC_TOLD_NO)
        oc_find(out, OC_FOUND_FAILED, "write",
                "the token's account may not write to the repository, so it cannot set a status",
                "Give the account that right.");
    else
        oc_find(out, OC_FOUND_UNCHECKED, "write",
                "only a real comment or status shows whether the token may post it",
                "Compare its rights with those in docs/pull-requests.md.");
    return NULL;
}

void oc_check_forge(oc_findings *out, const oc_installation *it) {
    const oc_config *config = it->config;
    oc_findings found = {"forge", NULL, out->arena, {0}};
    oc_repository_facts facts = {0};
    const char *obstacle = check_token(&facts, &found, &config->forge,
                                       OC_ANY(entry, config->policy, entry->require_approvals > 0));
    if (config->forge.webhook_secret_unresolved.reason != OC_REASON_NONE)
        oc_find(&found, OC_FOUND_FAILED, "config", config->forge.webhook_secret_unresolved.message,
                "`run` needs forge.webhookSecret.");
    const char *branch =
        config->source.branch != NULL ? config->source.branch : facts.default_branch;
    found.part = "source";
    if (obstacle == NULL && branch != NULL && config->source.url != NULL)
        check_source(&found, config, branch);
    found.part = "ledger";
    if (config->state.url != NULL)
        check_ledger(&found, it, obstacle);
    found.part = "snapshots";
    if (config->snapshots.remote.url != NULL && config->snapshots.every != OC_UNSET &&
        config->forge.kind != OC_FORGE_NONE)
        check_snapshots(&found, it, obstacle);
    oc_findings_add_all(out, &found);
}
