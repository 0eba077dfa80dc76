/* Reads big-endian fields. Past the end it gives zeros and remembers, so one check does for all. */
#pragma once

#include "offsetctl/base/text.h"

typedef struct {
    oc_bytes rest;
    bool overrun;
} oc_rmq_cursor;

static inline oc_bytes oc_rmq_take(oc_rmq_cursor *cursor, uint64_t len) {
    if (cursor->rest.data == NULL || len > cursor->rest.len) {
        cursor->overrun = true;
        cursor->rest.len = 0;
        return (oc_bytes){"", 0};
    }
    oc_bytes taken = {cursor->rest.data, len};
    cursor->rest = (oc_bytes){taken.data + len, cursor->rest.len - len};
    return taken;
}

static inline uint64_t oc_rmq_take_number(oc_rmq_cursor *cursor, size_t width) {
    oc_bytes bytes = oc_rmq_take(cursor, width);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.len; i++)
        number = number << 8 | (unsigned char)bytes.data[i];
    return number;
}

/* Bytes that follow their own length. */
static inline oc_bytes oc_rmq_take_sized(oc_rmq_cursor *cursor, size_t width) {
    return oc_rmq_take(cursor, oc_rmq_take_number(cursor, width));
}
