/* The codecs and the checksum of a message's body. */
#pragma once

#include "offsetctl/base/error.h"
#include "offsetctl/base/text.h"

enum { OC_RMQ_OLD_ZLIB = 0, OC_RMQ_LZ4 = 1, OC_RMQ_ZSTD = 2, OC_RMQ_ZLIB = 3 };

/* Refuses a body that grows past OC_RMQ_LARGEST_BODY. */
int oc_rmq_inflate(oc_bytes *out, oc_bytes packed, unsigned codec, oc_arena *arena, oc_error *err);
oc_bytes oc_rmq_deflate(oc_arena *arena, oc_bytes plain); /* With zlib. */
uint32_t oc_rmq_checksum(oc_bytes body);
