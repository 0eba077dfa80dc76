/* The map, arenas that are shared, jobs and signals. */
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "offsetctl/base/map.h"
#include "offsetctl/base/thread.h"

static void keys_are_bytes(void **state) {
    static const oc_bytes keys[] = {{"", 0}, {"a", 1}, {"a\0", 2}, {"a\0b", 3}};
    oc_map map = {0};
    for (size_t i = 0; i < OC_COUNT(keys); i++)
        oc_map_put_bytes(&map, keys[i], &keys[i], test_arena);
    for (size_t i = 0; i < OC_COUNT(keys); i++)
        assert_ptr_equal(oc_map_get_bytes(&map, keys[i]), &keys[i]);
    assert_ptr_equal(oc_map_get(&map, "a"), &keys[1]);
    assert_null(oc_map_get_bytes(&map, (oc_bytes){0}));
}

static void keys_that_differ_in_one_byte_stay_apart(void **state) {
    oc_map map = {0};
    oc_texts keys = {0};
    for (int before = 0; before < 20; before++)
        for (int after = 0; after < 20; after++)
            OC_PUSH(test_arena, keys, oc_format(test_arena, "%*sx%*s", before, "", after, ""));
    OC_EACH (key, keys)
        oc_map_put(&map, *key, key, test_arena);
    assert_int_equal(map.len, keys.len);
    OC_EACH (key, keys)
        assert_ptr_equal(oc_map_get(&map, oc_text_copy(test_arena, *key)), key);
}

/* Without ASan, the later ones lie in huge pages. */
static void allocations_of_every_size_are_zeroed_and_apart(void **state) {
    OC_VEC(oc_bytes) all = {0};
    for (size_t i = 0; i < 400; i++) {
        size_t size = i % 100 == 99 ? 3 << 20 : (i * i * 7919) % 70000 + 1;
        char *bytes = oc_alloc(test_arena, size, 1);
        assert_true(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
        OC_PUSH(test_arena, all, (oc_bytes){memset(bytes, (int)(i % 100 + 1), size), size});
    }
    OC_EACH (each, all)
        assert_true(each->data[0] == (each - all.items) % 100 + 1 &&
                    memcmp(each->data, each->data + 1, each->len - 1) == 0);
}

static void a_cleared_arena_is_as_good_as_new(void **state) {
    oc_arena *arena = oc_arena_new(), *kept = oc_arena_new();
    oc_arena_keep(arena, kept);
    oc_arena_free(kept);
    for (size_t round = 0; round < 40; round++) {
        OC_VEC(oc_bytes) all = {0};
        oc_arena_adopt(arena, oc_arena_new());
        for (size_t i = 0; i < round % 20; i++) {
            size_t size = (round + i * i * 7919) % 1500 + 1;
            char *bytes = oc_alloc(arena, size, 1);
            assert_true(bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
            OC_PUSH(test_arena, all, (oc_bytes){memset(bytes, (int)i + 1, size), size});
        }
        OC_EACH (each, all)
            assert_true(each->data[0] == each - all.items + 1 &&
                        memcmp(each->data, each->data + 1, each->len - 1) == 0);
        oc_arena_clear(arena, 5000);
        assert_int_equal(oc_arena_size(arena), 0);
    }
    oc_arena_free(arena);
}

/* The sanitizers judge this too: an early release is a use after free, and none is a leak. */
static void an_arena_lasts_until_its_last_reader_is_freed(void **state) {
    oc_arena *shared = oc_arena_new(), *first = oc_arena_new(), *second = oc_arena_new();
    const char *text = oc_text_copy(shared, "still here");
    oc_arena_keep(first, shared);
    oc_arena_keep(second, shared);
    oc_arena_free(shared);
    oc_arena_free(first);
    assert_string_equal(text, "still here");
    oc_arena_free(second);
}

static void pass_through(void *lock, oc_arena *unused) {
    oc_lock_take(lock);
    oc_lock_release(lock);
}

static void the_wait_for_a_job_ends_with_the_patience_or_the_job(void **state) {
    oc_lock lock;
    oc_lock_init(&lock);
    oc_lock_take(&lock);
    oc_job *job = oc_job_start(pass_through, &lock, NULL);
    assert_false(oc_job_finish(&job, 0));
    assert_false(oc_job_finish(&job, 20));
    oc_lock_release(&lock);
    assert_true(oc_job_finish(&job, OC_FOREVER));
    assert_null(job);
    oc_lock_destroy(&lock);
}

static void pass_on_the_second(int number) {
    static int seen;
    if (++seen == 2)
        oc_signals_pass_on(number);
}

static void a_signal_ends_a_wait_and_one_that_is_passed_on_ends_the_process(void **state) {
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        signal(SIGINT, SIG_DFL);
        oc_signals_catch(pass_on_the_second);
        kill(getpid(), SIGTERM);
        oc_signals_wait(OC_FOREVER);
        kill(getpid(), SIGINT);
        oc_signals_wait(OC_FOREVER);
        _exit(0);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGINT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(keys_are_bytes),
        TEST(keys_that_differ_in_one_byte_stay_apart),
        TEST(allocations_of_every_size_are_zeroed_and_apart),
        TEST(a_cleared_arena_is_as_good_as_new),
        TEST(an_arena_lasts_until_its_last_reader_is_freed),
        TEST(the_wait_for_a_job_ends_with_the_patience_or_the_job),
        TEST(a_signal_ends_a_wait_and_one_that_is_passed_on_ends_the_process)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
