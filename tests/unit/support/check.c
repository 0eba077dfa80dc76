#include "check.h"

#include <string.h>

oc_arena *test_arena;

int test_arena_open(void **state) {
    test_arena = oc_arena_new();
    return 0;
}

int test_arena_close(void **state) {
    oc_arena_free(test_arena);
    return 0;
}

void assert_contains(const char *text, const char *part) {
    if (text == NULL || strstr(text, part) == NULL)
        fail_msg("\"%s\" does not contain \"%s\"", text != NULL ? text : "(null)", part);
}
