#include "compression.h"

#include <lz4.h>
#include <lz4frame.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "message.h"

typedef enum { INFLATED, NEEDS_ROOM, DAMAGED } result;
/* *len is the room on the way in, and what was written on the way out. */
typedef result inflater(char *plain, size_t *len, oc_bytes packed);

static result inflate_zlib(char *plain, size_t *len, oc_bytes packed) {
    uLongf written = *len;
    int rc = uncompress((Bytef *)plain, &written, (const Bytef *)packed.data, packed.len);
    *len = written;
    return rc == Z_OK ? INFLATED : rc == Z_BUF_ERROR ? NEEDS_ROOM : DAMAGED;
}

static result inflate_zstd(char *plain, size_t *len, oc_bytes packed) {
    *len = ZSTD_decompress(plain, *len, packed.data, packed.len);
    if (!ZSTD_isError(*len))
        return INFLATED;
    return ZSTD_getErrorCode(*len) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM : DAMAGED;
}

static result inflate_lz4(char *plain, size_t *len, oc_bytes packed) {
    LZ4F_dctx *context = NULL;
    size_t room = *len, read = packed.len;
    size_t left = LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    OC_ASSERT(!LZ4F_isError(left));
    left = LZ4F_decompress(context, plain, len, packed.data, &read, NULL);
    LZ4F_freeDecompressionContext(context);
    if (left == 0)
        return read == packed.len ? INFLATED : DAMAGED;
    return !LZ4F_isError(left) && *len == room ? NEEDS_ROOM : DAMAGED;
}

int oc_rmq_inflate(oc_bytes *out, oc_bytes packed, unsigned codec, oc_arena *arena, oc_error *err) {
    static inflater *const inflaters[] = {[OC_RMQ_OLD_ZLIB] = inflate_zlib,
                                          [OC_RMQ_LZ4] = inflate_lz4,
                                          [OC_RMQ_ZSTD] = inflate_zstd,
                                          [OC_RMQ_ZLIB] = inflate_zlib};
    if (codec >= OC_COUNT(inflaters))
        return oc_fail(err, OC_REASON_UNSUPPORTED, "its body has the unknown codec %u", codec);
    /* The Java client does not record the size, so the room grows until it is enough. */
    for (size_t room = 8 * packed.len + 4096;; room *= 8) {
        size_t len = OC_MIN(room, (size_t)OC_RMQ_LARGEST_BODY);
        char *plain = oc_alloc(arena, len, 1);
        result outcome = inflaters[codec](plain, &len, packed);
        if (outcome == INFLATED) {
            *out = (oc_bytes){plain, len};
            return 0;
        }
        if (outcome == DAMAGED)
            return oc_fail(err, OC_REASON_IO_FAILED, "its compressed body is damaged");
        if (room >= OC_RMQ_LARGEST_BODY)
            return oc_fail(err, OC_REASON_IO_FAILED, "its body inflates to more than 64 MiB");
    }
}

oc_bytes oc_rmq_deflate(oc_arena *arena, oc_bytes plain) {
    uLongf len = compressBound(plain.len);
    Bytef *packed = oc_alloc(arena, len, 1);
    int rc = compress(packed, &len, (const Bytef *)plain.data, plain.len);
    OC_ASSERT(rc == Z_OK);
    return (oc_bytes){(const char *)packed, len};
}

uint32_t oc_rmq_checksum(oc_bytes body) {
    return (uint32_t)crc32_z(0, (const Bytef *)body.data, body.len) & INT32_MAX;
}

const char *oc_zlib_library_version(void) {
    return zlibVersion();
}

const char *oc_zstd_library_version(void) {
    return ZSTD_versionString();
}

const char *oc_lz4_library_version(void) {
    return LZ4_versionString();
}
