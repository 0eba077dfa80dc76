/* These functions make digests and signatures, and encode them as text. Their results live in the
 * arena. */
#pragma once

#include "offsetctl/base/text.h"

oc_bytes oc_sha256(oc_arena *arena, oc_bytes data);
/* Of the parts, one after the other. It is only for formats that demand it. */
oc_bytes oc_sha1(oc_arena *arena, const oc_bytes *parts, size_t count);
oc_bytes oc_hmac_sha256(oc_arena *arena, oc_bytes key, oc_bytes data);
oc_bytes oc_hmac_sha1(oc_arena *arena, oc_bytes key, oc_bytes data);
/* Takes the same time wherever they differ. */
bool oc_equal_secretly(oc_bytes a, oc_bytes b);
/* The bundle of CAs that OpenSSL loads by default. */
const char *oc_openssl_ca_file(void);

const char *oc_hex(oc_arena *arena, oc_bytes data);
const char *oc_base64(oc_arena *arena, oc_bytes data);
/* For URLs and JSON Web Tokens: with "-" and "_", and no padding. */
const char *oc_base64url(oc_arena *arena, oc_bytes data);
bool oc_base64_decode(oc_bytes *out, const char *text, oc_arena *arena);

const char *oc_crypto_library_version(void);
