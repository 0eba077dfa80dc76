#include "manifests.h"

oc_manifests manifests_in_files(const oc_memory_file *files, size_t count) {
    oc_manifests manifests;
    oc_error err;
    const char *root = "";
    const oc_tree *tree = oc_tree_in_memory(files, count, test_arena);
    assert_int_equal(oc_manifests_load(&manifests, oc_all_kinds, tree, (oc_texts){&root, 1, 0},
                                       test_arena, &err),
                     0);
    return manifests;
}

oc_manifests manifests_in(const char *text) {
    return manifests_in_files(&(oc_memory_file){"a.yaml", oc_bytes_of(text)}, 1);
}

const oc_manifest *manifest_in(const char *text) {
    oc_manifests manifests = manifests_in(text);
    if (manifests.errors.len > 0)
        fail_msg("%s\nin:\n%s", problem_text(manifests.errors.items[0]), text);
    assert_int_equal(manifests.valid.len, 1);
    return manifests.valid.items;
}

const char *problem_text(oc_problem problem) {
    return oc_format(test_arena, "%s: %s", oc_position_text(test_arena, problem.at),
                     problem.message);
}

const char *only_error(oc_manifests manifests) {
    if (manifests.errors.len != 1)
        return oc_format(test_arena, "%zu errors instead of one", manifests.errors.len);
    return problem_text(manifests.errors.items[0]);
}
