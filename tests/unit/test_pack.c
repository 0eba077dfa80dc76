/* The packs that we write, with git as the judge. */
#include <string.h>

#include "offsetctl/git.h"
#include "shell.h"

#define REMOTE "git -C remote "

typedef OC_VEC(oc_store_file) files;

static oc_error err;

static int next_file(oc_store_file *out, void *context, oc_error *unused) {
    files *left = context;
    *out = left->len > 0 ? left->items[--left->len] : (oc_store_file){0};
    return 0;
}

static oc_store *new_store(void) {
    shell("git init -q --bare -b main remote");
    oc_store *store = NULL;
    assert_succeeds(
        oc_store_open(&store, oc_config_git(config_for_remote("remote", "cache")), &err), &err);
    return store;
}

static const char *commit(oc_store *store, const char *parent, files all) {
    const char *tip = NULL;
    assert_succeeds(
        (int)oc_store_commit(&tip, store, parent, "Files", next_file, &all, test_arena, &err),
        &err);
    shell("for pack in cache/*/repo.git/objects/pack/*.idx; do git verify-pack $pack; done");
    shell(REMOTE "fsck --strict");
    return tip;
}

static oc_store_file file_of(const char *folder, size_t size) {
    return (oc_store_file){oc_format(test_arena, "%s/%zu", folder, size),
                           {memset(oc_alloc(test_arena, size, 1), 'x', size), size}};
}

/* A size takes one more byte at each seventh power of two. Together they fill several packs. */
static void files_of_every_size_come_back_whole(void **state) {
    oc_store *store = new_store();
    files all = {0};
    for (size_t size = 0; size < 128; size++)
        OC_PUSH(test_arena, all, file_of("sizes", size));
    for (size_t size = 256; size <= 1 << 25; size *= 2) {
        OC_PUSH(test_arena, all, file_of("sizes", size));
        OC_PUSH(test_arena, all, file_of("sizes", size < 1 << 20 ? size - 1 : size / 1024 + 1));
    }
    const char *tip = commit(store, NULL, all);
    assert_string_equal(shell(REMOTE "ls-tree -l %s:sizes | awk '$4 == $5' | wc -l", tip),
                        oc_format(test_arena, "%zu", all.len));
    assert_string_equal(shell(REMOTE "show %s:sizes/2048 | tr -s x", tip), "x");
    oc_store_free(store);
}

static void equal_files_and_folders_are_packed_once(void **state) {
    oc_store *store = new_store();
    files all = {0};
    for (size_t size = 0; size < 120; size++) {
        OC_PUSH(test_arena, all, file_of("one", size));
        OC_PUSH(test_arena, all, file_of("two", size));
    }
    const char *tip = commit(store, NULL, all);
    assert_string_equal(shell(REMOTE "ls-tree -r %s | wc -l", tip), "240");
    assert_string_equal(shell(REMOTE "count-objects -v | grep in-pack"), "in-pack: 123");
    oc_store_free(store);
}

static void a_folder_that_the_cache_has_already_is_packed_too(void **state) {
    oc_store *store = new_store();
    oc_store_file first = file_of("folder", 1), second = {first.path, oc_bytes_of("other")};
    const char *start = commit(store, NULL, (files){&first, 1, 1});
    const char *tip = commit(store, start, (files){&second, 1, 1});
    tip = commit(store, tip, (files){&first, 1, 1});
    assert_string_equal(shell(REMOTE "diff %s %s", start, tip), "");
    oc_store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(files_of_every_size_come_back_whole),
        TEST_IN_FOLDER(equal_files_and_folders_are_packed_once),
        TEST_IN_FOLDER(a_folder_that_the_cache_has_already_is_packed_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
