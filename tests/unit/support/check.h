/* cmocka, and a fresh arena for each test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "offsetctl/base/arena.h"

extern oc_arena *test_arena;
int test_arena_open(void **state);
int test_arena_close(void **state);

#define TEST(function) cmocka_unit_test_setup_teardown(function, test_arena_open, test_arena_close)

void assert_contains(const char *text, const char *part);
