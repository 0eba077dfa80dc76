/* The manifest repository, read from real repositories at local paths. */
#include <string.h>

#include "git/address.h"
#include "offsetctl/config.h"
#include "offsetctl/git.h"
#include "shell.h"

static oc_error err;

static void commit(const char *script) {
    shell("test -e remote || git init -qb main remote; cd remote; %s; git add -A;"
          "git commit -q --allow-empty -m Change",
          script);
}

static oc_source *open_with(const oc_config *config) {
    oc_source *source = NULL;
    assert_succeeds(oc_source_open(&source, oc_config_git(config), &err), &err);
    return source;
}

static const char *fetch(oc_source *source) {
    const char *revision = NULL;
    assert_succeeds(oc_source_fetch(&revision, source, test_arena, &err), &err);
    return revision;
}

static const oc_tree *tip_of(oc_source *source) {
    const oc_tree *tree = NULL;
    assert_succeeds(oc_source_tree(&tree, source, fetch(source), test_arena, &err), &err);
    return tree;
}

/* The file, or why it cannot be read. */
static const char *content_of(const oc_tree *tree, const char *path) {
    oc_bytes content;
    return tree->read(&content, tree, path, 10, test_arena, &err) == 0 ? content.data : err.message;
}

static const char *resolve(oc_source *source, const char *name) {
    const char *revision = NULL;
    return oc_source_resolve(&revision, source, name, test_arena, &err) == 0 ? revision
                                                                             : err.message;
}

static void only_regular_files_are_read(void **state) {
    commit("mkdir -p t/u; printf one > t/u/a.yaml; seq 100 > t/big; ln -s u t/link; ln -s u/a.yaml "
           "t/b.yaml; touch z");
    oc_source *source = open_with(config_for_remote("remote", "cache"));
    const oc_tree *tree = tip_of(source);
    oc_tree_entries entries;
    assert_succeeds(tree->list(&entries, tree, "t", test_arena, &err), &err);
    assert_int_equal(entries.len, 4);
    assert_int_equal(entries.items[0].type, OC_ENTRY_SYMLINK);
    assert_string_equal(entries.items[3].path, "t/u/a.yaml");
    assert_string_equal(content_of(tree, "t/u/a.yaml"), "one");
    assert_contains(content_of(tree, "t/b.yaml"), "t/b.yaml is a symlink");
    assert_contains(content_of(tree, "t/link/a.yaml"), "t/link is a symlink");
    assert_contains(content_of(tree, "t/big"), "larger than the limit of 10 bytes");
    assert_contains(content_of(tree, "t/none"), "does not exist");
    oc_source_free(source);
}

static void a_fetch_follows_a_force_push_and_survives_a_damaged_cache(void **state) {
    commit("printf one > a");
    commit("printf two > a");
    oc_source *source = open_with(config_for_remote("remote", "cache"));
    assert_string_equal(content_of(tip_of(source), "a"), "two");
    shell("git -C remote reset -q --hard HEAD~");
    assert_string_equal(content_of(tip_of(source), "a"), "one");
    shell("rm cache/*/repo.git/objects/pack/*");
    assert_string_equal(content_of(tip_of(source), "a"), "one");
    oc_source_free(source);
}

static void a_merged_file_belongs_to_its_author(void **state) {
    commit("echo 1 > a; echo 1 > b");
    const char *first = shell("git -C remote rev-parse HEAD");
    commit("git switch -qc change; echo 2 > b; export GIT_AUTHOR_NAME=Billing");
    shell("cd remote; git switch -q main; git merge -q --no-ff change -m Merge");
    oc_source *source = open_with(config_for_remote("remote", "cache"));
    const char *merge = fetch(source);
    oc_origin origins[] = {{.file = "a"}, {.file = "b"}, {.file = "b"}};
    assert_succeeds(oc_source_origins(source, merge, (oc_origins){origins, 3, 3}, test_arena, &err),
                    &err);
    assert_string_equal(origins[0].commit, first);
    assert_string_equal(origins[0].author, "Team <team@example.com>");
    assert_string_equal(origins[2].commit, merge);
    assert_string_equal(origins[2].author, "Billing <team@example.com>");
    oc_source_free(source);
}

static void revisions_resolve_in_the_cache_and_in_a_work_tree(void **state) {
    commit("mkdir sub; touch sub/a");
    commit("git tag -am Tag v1; git switch -qc side");
    commit("git switch -q main; touch b");
    oc_source *sources[2] = {open_with(config_for_remote("remote", "cache"))};
    fetch(sources[0]);
    const char *inside = oc_format(test_arena, "%s/remote/sub", test_folder);
    assert_succeeds(oc_source_open_work_tree(&sources[1], inside, &err), &err);
    for (size_t i = 0; i < OC_COUNT(sources); i++) {
        const char *root = shell("git -C remote rev-parse main~"), *base = NULL;
        const char *side = resolve(sources[i], "side"), *head = resolve(sources[i], "HEAD");
        assert_string_equal(side, shell("git -C remote rev-parse side"));
        assert_string_equal(resolve(sources[i], "v1"), root);
        assert_string_equal(resolve(sources[i], "main~1"), root);
        assert_contains(resolve(sources[i], "mian"), "\"mian\" is not a branch");
        assert_succeeds(oc_source_merge_base(&base, sources[i], side, head, test_arena, &err),
                        &err);
        assert_string_equal(base, root);
        oc_source_free(sources[i]);
    }
}

static void a_remote_that_cannot_be_used_says_why(void **state) {
    static const struct {
        const char *remote, *branch, *said;
    } cases[] = {
        {"nowhere", NULL, "there is no git repository there"},
        {"empty", NULL, "no commit on its default branch"},
        {"remote", "mian", "has no branch \"mian\""},
        {"sha256", NULL, "SHA-256 repositories are not supported"},
        {"remote", "a..b", "not a valid name"},
        {"remote", "offsetctl/state", "cannot share the branch"},
    };
    commit("git init -q ../empty; git init -q --object-format=sha256 ../sha256");
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        oc_config *config = config_for_remote(cases[i].remote, "cache");
        config->source.branch = cases[i].branch;
        oc_source *source = NULL;
        const char *revision = NULL;
        assert_true(oc_source_open(&source, oc_config_git(config), &err) < 0 ||
                    oc_source_fetch(&revision, source, test_arena, &err) < 0);
        assert_contains(err.message, cases[i].said);
        oc_source_free(source);
    }
}

static void a_url_is_shown_without_its_credentials(void **state) {
    static const struct {
        const char *url, *shown;
        oc_transport transport;
    } cases[] = {
        {"https://me:s3cr/et@example.com/a.git", "https://example.com/a.git", OC_VIA_TLS},
        {"https://host:8443/team/repo@v2.git", "https://host:8443/team/repo@v2.git", OC_VIA_TLS},
        {"https://me:s3cret@[::1]:8443/a@v2.git", "https://[::1]:8443/a@v2.git", OC_VIA_TLS},
        {"https://me:/s3cret@example.com/a.git", "https://example.com/a.git", OC_VIA_TLS},
        {"https://me:12#s3/cret@example.com/a.git", "https://example.com/a.git", OC_VIA_TLS},
        {"https://me@corp:s3cret@Host:443/a@v2", "https://Host:443/a@v2", OC_VIA_TLS},
        {"https://a-token@example.com/a.git", "https://example.com/a.git", OC_VIA_TLS},
        {"http://example.com/a.git?token=x", "http://example.com/a.git", OC_VIA_PLAIN},
        {"ssh://git@example.com:22/a.git", "ssh://git@example.com:22/a.git", OC_VIA_SSH},
        {"git@example.com:a/b.git", "git@example.com:a/b.git", OC_VIA_SSH},
        {"file:///srv/my%20offsets/", "/srv/my offsets", OC_VIA_PATH},
        {"/srv/./a:b", "/srv/a:b", OC_VIA_PATH},
    };
    oc_address address;
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        assert_succeeds(oc_address_parse(&address, cases[i].url, test_arena, &err), &err);
        assert_string_equal(address.shown, cases[i].shown);
        assert_int_equal(address.transport, cases[i].transport);
    }
    assert_int_equal(oc_address_parse(&address, "ftp://me:pass@example.com/a", test_arena, &err),
                     -1);
    assert_null(strstr(err.message, "pass@"));
}

static void a_remotes_server_is_found_whatever_its_credentials(void **state) {
    static const char *const cases[][2] = {
        {"https://me@corp:a b@example.com:8443/a@v2", "example.com"},
        {"git@example.com:other.org/b.git", "example.com"},
        {"https://example.com#@other.org/a", "example.com"},
        {"/srv/a:b", NULL},
        {"file:///srv/a", NULL},
        {NULL, NULL}};
    for (size_t i = 0; i < OC_COUNT(cases); i++)
        assert_true(oc_text_equal(oc_git_server_of(cases[i][0], test_arena).host, cases[i][1]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(only_regular_files_are_read),
        TEST_IN_FOLDER(a_fetch_follows_a_force_push_and_survives_a_damaged_cache),
        TEST_IN_FOLDER(a_merged_file_belongs_to_its_author),
        TEST_IN_FOLDER(revisions_resolve_in_the_cache_and_in_a_work_tree),
        TEST_IN_FOLDER(a_remote_that_cannot_be_used_says_why),
        TEST_IN_FOLDER(a_url_is_shown_without_its_credentials),
        TEST(a_remotes_server_is_found_whatever_its_credentials),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
