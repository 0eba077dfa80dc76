/* The ledger on real repositories at local paths. Servers are in tests/e2e/test_git_remotes.py. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kinds.h"
#include "offsetctl/ledger.h"
#include "shell.h"

#define BRANCH "offsetctl/state"
#define REMOTE "git -C remote "

static oc_error err;

static oc_ledger *open_with(const oc_config *config) {
    oc_ledger *ledger = NULL;
    assert_succeeds(oc_ledger_open(&ledger, oc_all_kinds, config, &err), &err);
    return ledger;
}

static oc_ledger *replica(const char *cache) {
    oc_ledger *ledger = open_with(config_for_remote("remote", cache));
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    return ledger;
}

static oc_ledger *new_ledger(void) {
    shell("test -e remote || git init -q --bare -b main remote");
    oc_ledger *ledger = open_with(config_for_remote("remote", "cache"));
    assert_succeeds((int)oc_ledger_create(ledger, &(oc_ledger_change){.subject = "Create"}, &err),
                    &err);
    return ledger;
}

static oc_record applied(const char *name, int64_t replayed) {
    return (oc_record){
        .status = {
            .kind = KIND_RESET, .name = name, .phase = OC_PHASE_APPLIED, .replayed = replayed}};
}

static oc_swap put(oc_ledger *ledger, const char *name, int64_t replayed) {
    oc_record record = applied(name, replayed);
    return oc_ledger_commit(ledger,
                            &(oc_ledger_change){.subject = name, .records = {&record, 1, 1}}, &err);
}

static void must_put(oc_ledger *ledger, const char *name, int64_t replayed) {
    assert_succeeds((int)put(ledger, name, replayed), &err);
}

static const oc_record *get(const oc_ledger *ledger, const char *name) {
    return oc_view_record(oc_ledger_current(ledger), KIND_RESET, name);
}

static void edit_by_hand(const char *script) {
    shell("rm -rf edit; git clone -qb " BRANCH " remote edit; cd edit; %s; git add -A;"
          "git commit -qm Edit; git push -q",
          script);
}

static void assert_stopped(oc_ledger *ledger, oc_reason reason, const char *said) {
    const char *refs = shell(REMOTE "for-each-ref");
    assert_fails(oc_ledger_refresh(ledger, &err), &err, reason, said);
    oc_error why = err;
    assert_int_equal(put(ledger, "another", 1), OC_SWAP_FAILED);
    assert_string_equal(shell(REMOTE "for-each-ref"), refs);
    err = why;
}

/* Runs the command that the last error suggests between backticks. */
static void follow_advice(void) {
    const char *command = strstr(err.message, "`git ") + 1;
    shell("%.*s", (int)strcspn(command, "`"), command);
}

static void a_replica_decodes_only_what_changed(void **state) {
    oc_ledger *one = new_ledger();
    must_put(one, "a", 1);
    must_put(one, "b", 2);
    oc_ledger *two = replica("other");
    const oc_record *a = get(two, "a"), *b = get(two, "b");
    must_put(one, "b", 3);
    assert_succeeds(oc_ledger_refresh(two, &err), &err);
    assert_int_equal(b->status.replayed, 2); /* An earlier view, until the sweep. */
    oc_ledger_sweep(two);
    assert_ptr_equal(get(two, "a"), a);
    assert_int_equal(get(two, "b")->status.replayed, 3);
    assert_string_equal(
        shell(REMOTE "fsck --strict 2>/dev/null; " REMOTE "log --format=%%s " BRANCH),
        "b\nb\na\nCreate");
    oc_ledger_free(one);
    oc_ledger_free(two);
}

static void a_hold_outlives_the_remote_until_it_is_released(void **state) {
    oc_ledger *ledger = new_ledger();
    oc_ledger_change hold = {.subject = "Stop"}, release = {.subject = "Start"};
    OC_PUSH(test_arena, hold.holds, (oc_hold){.hook = "App/1", .restore = "3"});
    OC_PUSH(test_arena, release.released, "App/1");
    OC_PUSH(test_arena, release.released, "never-held");
    assert_int_equal(oc_ledger_commit(ledger, &hold, &err), OC_SWAP_WON);
    oc_ledger_free(ledger);

    shell("mv remote away");
    ledger = open_with(config_for_remote("remote", "cache"));
    assert_fails(oc_ledger_refresh(ledger, &err), &err, OC_REASON_LEDGER_FAILED,
                 "no git repository");
    assert_succeeds(oc_ledger_load_cached(ledger, &err), &err);
    assert_string_equal(oc_view_hold(oc_ledger_current(ledger), "App/1")->restore, "3");

    shell("mv away remote");
    assert_int_equal(oc_ledger_commit(ledger, &release, &err), OC_SWAP_FAILED);
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    assert_int_equal(oc_ledger_commit(ledger, &release, &err), OC_SWAP_WON);
    assert_int_equal(oc_ledger_current(ledger)->holds.len, 0);
    assert_string_equal(shell(REMOTE "ls-tree --name-only " BRANCH), "ledger.json");
    oc_ledger_free(ledger);
}

static void the_second_writer_loses_even_with_the_same_change(void **state) {
    oc_ledger *one = new_ledger(), *two = replica("other");
    must_put(one, "a", 1);
    assert_int_equal(put(two, "a", 1), OC_SWAP_LOST);
    assert_null(get(two, "a"));
    assert_int_equal(oc_ledger_create(two, &(oc_ledger_change){0}, &err), OC_SWAP_LOST);
    oc_ledger_free(one);
    oc_ledger_free(two);
}

enum { WRITERS = 4, WINS_EACH = 15 };

static _Noreturn void count_up(const char *cache) {
    oc_ledger *ledger = open_with(config_for_remote("remote", cache));
    for (int wins = 0; wins < WINS_EACH;) {
        oc_swap result = OC_SWAP_FAILED;
        if (oc_ledger_refresh(ledger, &err) == 0)
            result = put(ledger, "counter", get(ledger, "counter")->status.replayed + 1);
        if (result != OC_SWAP_WON && result != OC_SWAP_LOST) {
            fprintf(stderr, "%s\n", err.message);
            _exit(1);
        }
        wins += result == OC_SWAP_WON;
    }
    _exit(0);
}

static void race(bool share_cache) {
    oc_ledger *ledger = new_ledger();
    must_put(ledger, "counter", 0);
    for (int i = 0; i < WRITERS; i++)
        if (fork() == 0)
            count_up(oc_format(test_arena, "cache-%d", share_cache ? 0 : i));
    int failures = 0;
    for (int status = 0; wait(&status) > 0;)
        failures += status != 0;
    assert_int_equal(failures, 0);
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    assert_int_equal(get(ledger, "counter")->status.replayed, WRITERS * WINS_EACH);
    oc_ledger_free(ledger);
}

static void racing_processes_lose_no_commit(void **state) {
    race(false);
}

static void racing_processes_can_share_a_cache(void **state) {
    race(true);
}

static void a_work_tree_can_hold_the_ledger_unless_it_is_checked_out(void **state) {
    shell("git init -qb main remote; cd remote; touch a; git add a; git commit -qm A");
    oc_ledger *ledger = new_ledger();
    must_put(ledger, "a", 1);
    assert_string_equal(shell(REMOTE "status --short --branch"), "## main");
    shell(REMOTE "switch -q " BRANCH);
    assert_int_equal(put(ledger, "b", 1), OC_SWAP_FAILED);
    assert_contains(err.message, "is checked out");
    oc_ledger_free(ledger);
}

static void a_lock_on_the_branch_is_reported_and_never_broken(void **state) {
    oc_ledger_free(new_ledger());
    oc_config *config = config_for_remote("remote", "cache");
    config->timeout = 50;
    oc_ledger *ledger = open_with(config);
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    shell("touch remote/refs/heads/" BRANCH ".lock");
    assert_int_equal(put(ledger, "a", 1), OC_SWAP_FAILED);
    assert_contains(err.message, BRANCH ".lock");
    shell("rm remote/refs/heads/" BRANCH ".lock");
    must_put(ledger, "a", 1);
    oc_ledger_free(ledger);
}

static void a_deleted_branch_stops_writes_until_it_is_restored(void **state) {
    oc_ledger *ledger = new_ledger();
    must_put(ledger, "a", 1);
    shell(REMOTE "branch -D " BRANCH "; " REMOTE "prune");
    assert_int_equal(put(ledger, "b", 1), OC_SWAP_LOST);
    assert_stopped(ledger, OC_REASON_LEDGER_MISSING, "is gone");
    follow_advice();
    oc_ledger *fresh = replica("other");
    assert_non_null(get(fresh, "a"));
    oc_ledger_free(fresh);
    oc_ledger_free(ledger);
}

static void a_rewound_branch_stops_writes_until_it_is_restored(void **state) {
    oc_ledger *ledger = new_ledger();
    must_put(ledger, "a", 1);
    shell(REMOTE "branch -f " BRANCH " " BRANCH "~; " REMOTE "prune");
    assert_int_equal(put(ledger, "b", 1), OC_SWAP_LOST);
    oc_ledger_free(ledger);
    ledger = open_with(config_for_remote("remote", "cache"));
    assert_stopped(ledger, OC_REASON_LEDGER_REWOUND, "was rewound");
    edit_by_hand("touch later");
    assert_stopped(ledger, OC_REASON_LEDGER_REWOUND, "was rewound");
    follow_advice();
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    assert_non_null(get(ledger, "a"));
    oc_ledger_free(ledger);
}

static void a_running_process_sees_a_rewind_without_its_cache(void **state) {
    oc_ledger *ledger = new_ledger();
    must_put(ledger, "a", 1);
    shell("rm -rf cache; " REMOTE "branch -f " BRANCH " " BRANCH "~");
    assert_stopped(ledger, OC_REASON_LEDGER_REWOUND, "was rewound");
    oc_ledger_free(ledger);
}

static void a_new_ledger_on_the_same_cache_replaces_a_lost_one(void **state) {
    oc_ledger *running = new_ledger();
    must_put(running, "a", 1);
    shell(REMOTE "branch -D " BRANCH);
    oc_ledger_free(new_ledger());
    assert_succeeds(oc_ledger_refresh(running, &err), &err);
    assert_null(get(running, "a"));
    oc_ledger_free(running);
}

static void damage_stops_writes_until_it_is_reverted(void **state) {
    static const struct {
        const char *edit, *said;
    } cases[] = {
        {"echo '{' > resets/*/a.json", "resets/ca/a.json: not valid JSON"},
        {": > resets/*/a.json", "resets/ca/a.json: not valid JSON"},
        {"rm resets/*/a.json", "counts 1 records, but the branch has 0"},
        {"mv resets old", "counts 1 records, but the branch has 0"},
        {"cp resets/*/a.json resets/copy.json", "it belongs at resets/ca/a.json"},
        {"rm ledger.json", "has no ledger.json"},
        {"mkdir holds; echo 1 > holds/x; echo '{\"format\": 3}' > ledger.json",
         "Upgrade offsetctl"},
    };
    oc_ledger *running = new_ledger();
    must_put(running, "a", 1);
    for (size_t i = 0; i < OC_COUNT(cases); i++) {
        edit_by_hand(cases[i].edit);
        oc_ledger *fresh = open_with(config_for_remote("remote", "other"));
        assert_stopped(fresh, OC_REASON_LEDGER_DAMAGED, cases[i].said);
        assert_stopped(running, OC_REASON_LEDGER_DAMAGED, cases[i].said);
        assert_non_null(get(running, "a"));
        oc_ledger_free(fresh);
        edit_by_hand("git revert -n HEAD");
        assert_succeeds(oc_ledger_refresh(running, &err), &err);
    }
    oc_ledger_free(running);
}

static void other_files_on_the_branch_are_kept(void **state) {
    oc_ledger *ledger = new_ledger();
    edit_by_hand("echo Notes > README.md");
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    must_put(ledger, "a", 1);
    assert_string_equal(shell(REMOTE "show " BRANCH ":README.md"), "Notes");
    oc_ledger_free(ledger);
}

static void what_could_not_be_read_again_is_not_written(void **state) {
    oc_ledger *ledger = new_ledger();
    oc_record records[] = {applied("a", 1), applied("a", 2)};
    oc_ledger_change change = {.records = {records, 2, 2}};
    assert_int_equal(oc_ledger_commit(ledger, &change, &err), OC_SWAP_FAILED);
    assert_contains(err.message, "a.json twice");
    records[1].status = (oc_status){.kind = KIND_RESET, .name = "b", .phase = OC_PHASE_APPLYING};
    assert_int_equal(oc_ledger_commit(ledger, &change, &err), OC_SWAP_FAILED);
    assert_contains(err.message, "has no \"intent\"");
    static const struct {
        oc_partition second;
        const char *complaint;
    } wrong[] = {{{"t", NULL, 0}, "t/0 twice"}, {{"t", NULL, -1}, "number"}, {{NULL}, "text"}};
    for (size_t i = 0; i < OC_COUNT(wrong); i++) {
        oc_move moves[] = {{.partition.topic = "t"}, {.partition = wrong[i].second}};
        records[1] = applied("b", 1);
        records[1].status.moves = (oc_moves){moves, 2, 2};
        assert_int_equal(oc_ledger_commit(ledger, &change, &err), OC_SWAP_FAILED);
        assert_contains(err.message, wrong[i].complaint);
    }
    assert_string_equal(shell(REMOTE "rev-list --count " BRANCH), "1");
    oc_ledger_free(ledger);
}

static void a_lost_or_damaged_cache_is_replaced(void **state) {
    static const char *const mishaps[] = {
        "rm -rf cache", "rm cache/*/repo.git/objects/pack/*", "rm cache/*/repo.git/HEAD",
        "cd cache/*/repo.git/objects/pack; chmod u+w *; truncate -s 40 *.pack",
        "echo junk | tee cache/*/last-tip cache/*/repo.git/refs/heads/*"};
    oc_ledger *running = new_ledger();
    for (size_t i = 0; i < OC_COUNT(mishaps); i++) {
        shell("%s", mishaps[i]);
        must_put(running, "a", (int64_t)i);
        shell("%s", mishaps[i]);
        oc_ledger *fresh = replica("cache");
        assert_int_equal(get(fresh, "a")->status.replayed, i);
        oc_ledger_free(fresh);
    }
    oc_ledger_free(running);
}

/* With a limit of 0, as on a full disk, files can be made but not written to. */
static void limit_file_size(rlim_t bytes) {
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = OC_MIN(bytes, limit.rlim_max);
    setrlimit(RLIMIT_FSIZE, &limit);
}

static void a_cache_that_takes_no_writes_loses_nothing(void **state) {
    oc_ledger *ledger = new_ledger(), *other = replica("other");
    must_put(ledger, "a", 1);
    oc_error fetch_err;
    limit_file_size(0);
    oc_swap pushed = put(ledger, "b", 1);
    int fetched = oc_ledger_refresh(other, &fetch_err);
    limit_file_size(RLIM_INFINITY);
    assert_int_equal(pushed, OC_SWAP_FAILED);
    assert_contains(err.message, "cache");
    assert_fails(fetched, &fetch_err, OC_REASON_LEDGER_FAILED, "state.dir");
    assert_succeeds(oc_ledger_refresh(other, &err), &err);
    assert_true(get(other, "a") != NULL && get(other, "b") == NULL);
    assert_succeeds(oc_ledger_refresh(ledger, &err), &err);
    must_put(ledger, "b", 1);
    assert_string_equal(shell("find cache/*/tmp other/*/tmp -mindepth 1"), "");
    oc_ledger_free(ledger);
    oc_ledger_free(other);
}

static long count(const char *script) {
    return strtol(shell("%s | wc -l", script), NULL, 10);
}

static void files_and_descriptors_stay_bounded(void **state) {
    oc_ledger *writer = new_ledger(), *reader = replica("other");
    long descriptors = count("ls /proc/$PPID/fd");
    for (int i = 0; i < 120; i++) {
        must_put(writer, "a", i);
        assert_succeeds(oc_ledger_refresh(writer, &err), &err);
        assert_succeeds(oc_ledger_refresh(reader, &err), &err);
    }
    assert_int_in_range(count("ls /proc/$PPID/fd"), 0, descriptors + 2);
    assert_int_in_range(count("find cache -type f"), 1, 60);
    assert_int_in_range(count("find other -type f"), 1, 60);
    assert_int_equal(count("git --git-dir other/*/repo.git rev-list HEAD"), 121);
    shell("git --git-dir cache/*/repo.git fsck");
    oc_ledger_free(writer);
    oc_ledger_free(reader);
}

static void a_thousand_records_go_in_one_commit(void **state) {
    oc_ledger *ledger = new_ledger();
    oc_ledger_change change = {.subject = "Many"};
    oc_moves moves = {0};
    for (int32_t id = 0; id < 50; id++)
        OC_PUSH(test_arena, moves, (oc_move){.partition = {"orders", NULL, id}, .before = id});
    for (int i = 0; i < 1000; i++) {
        OC_PUSH(test_arena, change.records, applied(oc_format(test_arena, "r%d", i), i));
        OC_LAST(change.records)->status.moves = moves;
    }
    assert_succeeds((int)oc_ledger_commit(ledger, &change, &err), &err);
    oc_ledger *other = replica("other");
    assert_int_equal(oc_ledger_current(other)->records.len, 1000);
    assert_int_equal(get(other, "r999")->status.moves.items[49].before, 49);
    shell(REMOTE "fsck --strict");
    oc_ledger_free(ledger);
    oc_ledger_free(other);
}

static const oc_move *put_move(oc_ledger *ledger, int64_t replayed, int64_t target) {
    oc_record record = applied("a", replayed);
    oc_move move = {.partition = {"orders", NULL, 0}, .target = target};
    record.status.moves = (oc_moves){&move, 1, 1};
    oc_ledger_change change = {.subject = "Move", .records = {&record, 1, 1}};
    assert_succeeds((int)oc_ledger_commit(ledger, &change, &err), &err);
    oc_ledger_sweep(ledger);
    return get(ledger, "a")->status.moves.items;
}

/* The sanitizers judge how long they last. */
static void versions_of_a_record_share_the_partitions_that_stay_the_same(void **state) {
    oc_ledger *ledger = new_ledger();
    const oc_move *first = put_move(ledger, 1, 5);
    assert_ptr_equal(put_move(ledger, 2, 5), first);
    assert_string_equal(put_move(ledger, 3, 5)->partition.topic, "orders");
    assert_int_equal(put_move(ledger, 3, 6)->target, 6);
    oc_ledger_free(ledger);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(a_replica_decodes_only_what_changed),
        TEST_IN_FOLDER(a_hold_outlives_the_remote_until_it_is_released),
        TEST_IN_FOLDER(the_second_writer_loses_even_with_the_same_change),
        TEST_IN_FOLDER(racing_processes_lose_no_commit),
        TEST_IN_FOLDER(racing_processes_can_share_a_cache),
        TEST_IN_FOLDER(a_work_tree_can_hold_the_ledger_unless_it_is_checked_out),
        TEST_IN_FOLDER(a_lock_on_the_branch_is_reported_and_never_broken),
        TEST_IN_FOLDER(a_deleted_branch_stops_writes_until_it_is_restored),
        TEST_IN_FOLDER(a_rewound_branch_stops_writes_until_it_is_restored),
        TEST_IN_FOLDER(a_running_process_sees_a_rewind_without_its_cache),
        TEST_IN_FOLDER(a_new_ledger_on_the_same_cache_replaces_a_lost_one),
        TEST_IN_FOLDER(damage_stops_writes_until_it_is_reverted),
        TEST_IN_FOLDER(other_files_on_the_branch_are_kept),
        TEST_IN_FOLDER(what_could_not_be_read_again_is_not_written),
        TEST_IN_FOLDER(a_lost_or_damaged_cache_is_replaced),
        TEST_IN_FOLDER(a_cache_that_takes_no_writes_loses_nothing),
        TEST_IN_FOLDER(files_and_descriptors_stay_bounded),
        TEST_IN_FOLDER(a_thousand_records_go_in_one_commit),
        TEST_IN_FOLDER(versions_of_a_record_share_the_partitions_that_stay_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
