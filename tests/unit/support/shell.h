/* A folder for each test, and the real `git` to prepare and judge repositories in it. */
#pragma once

#include "check.h"
#include "offsetctl/config.h"

extern const char *test_folder;
int test_folder_open(void **state);
int test_folder_close(void **state);

#define TEST_IN_FOLDER(function)                                                                   \
    cmocka_unit_test_setup_teardown(function, test_folder_open, test_folder_close)

/* Runs a script in the test's folder, with the project's folder in $PROJECT. It must succeed. Gives
 * its output without the last line break. */
const char *shell(const char *format, ...) OC_PRINTF(1, 2);

/* With the manifests and the ledger in `remote`. Both names are within the test's folder. */
oc_config *config_for_remote(const char *remote, const char *cache);

void assert_succeeds(int rc, const oc_error *err);
void assert_fails(int rc, const oc_error *err, oc_reason reason, const char *part);
