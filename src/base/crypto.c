#include "offsetctl/base/crypto.h"

#include <limits.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/x509.h>
#include <stdlib.h>
#include <string.h>

static const unsigned char *raw(oc_bytes bytes) {
    return (const unsigned char *)(bytes.data != NULL ? bytes.data : "");
}

static oc_bytes digest_of(oc_arena *arena, const EVP_MD *kind, const oc_bytes *parts,
                          size_t count) {
    unsigned char *digest = oc_alloc(arena, EVP_MAX_MD_SIZE, 1);
    unsigned len = 0;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool done = context != NULL && EVP_DigestInit_ex(context, kind, NULL) == 1;
    for (size_t i = 0; done && i < count; i++)
        done = EVP_DigestUpdate(context, raw(parts[i]), parts[i].len) == 1;
    done = done && EVP_DigestFinal_ex(context, digest, &len) == 1;
    EVP_MD_CTX_free(context);
    OC_ASSERT(done);
    return (oc_bytes){(const char *)digest, len};
}

oc_bytes oc_sha256(oc_arena *arena, oc_bytes data) {
    return digest_of(arena, EVP_sha256(), &data, 1);
}

oc_bytes oc_sha1(oc_arena *arena, const oc_bytes *parts, size_t count) {
    return digest_of(arena, EVP_sha1(), parts, count);
}

static oc_bytes hmac(oc_arena *arena, const EVP_MD *digest, oc_bytes key, oc_bytes data) {
    unsigned char *mac = oc_alloc(arena, EVP_MAX_MD_SIZE, 1);
    unsigned len = 0;
    OC_ASSERT(key.len <= INT_MAX);
    mac = HMAC(digest, raw(key), (int)key.len, raw(data), data.len, mac, &len);
    OC_ASSERT(mac != NULL);
    return (oc_bytes){(const char *)mac, len};
}

oc_bytes oc_hmac_sha256(oc_arena *arena, oc_bytes key, oc_bytes data) {
    return hmac(arena, EVP_sha256(), key, data);
}

oc_bytes oc_hmac_sha1(oc_arena *arena, oc_bytes key, oc_bytes data) {
    return hmac(arena, EVP_sha1(), key, data);
}

bool oc_equal_secretly(oc_bytes a, oc_bytes b) {
    return a.len == b.len && CRYPTO_memcmp(raw(a), raw(b), a.len) == 0;
}

const char *oc_hex(oc_arena *arena, oc_bytes data) {
    static const char digits[] = "0123456789abcdef";
    char *text = oc_alloc(arena, data.len + 1, 2);
    for (size_t i = 0; i < data.len; i++) {
        unsigned char byte = (unsigned char)data.data[i];
        text[2 * i] = digits[byte >> 4];
        text[2 * i + 1] = digits[byte & 15];
    }
    return text;
}

const char *oc_base64(oc_arena *arena, oc_bytes data) {
    OC_ASSERT(data.len <= INT_MAX / 2);
    unsigned char *text = oc_alloc(arena, data.len / 3 + 2, 4);
    EVP_EncodeBlock(text, raw(data), (int)data.len);
    return (const char *)text;
}

const char *oc_base64url(oc_arena *arena, oc_bytes data) {
    const char *padded = oc_base64(arena, data);
    char *text = oc_text_slice(arena, padded, strcspn(padded, "="));
    for (char *at = text; (at = strpbrk(at, "+/")) != NULL;)
        *at = *at == '+' ? '-' : '_';
    return text;
}

bool oc_base64_decode(oc_bytes *out, const char *text, oc_arena *arena) {
    size_t text_len = strlen(text);
    unsigned char *data = oc_alloc(arena, text_len + 1, 1);
    if (text_len > INT_MAX)
        return false;
    int len = EVP_DecodeBlock(data, (const unsigned char *)text, (int)text_len);
    /* OpenSSL counts the padding as zero bytes. */
    len -= oc_ends_with(text, "=") + oc_ends_with(text, "==");
    *out = (oc_bytes){(const char *)data, (size_t)OC_MAX(len, 0)};
    return len >= 0;
}

const char *oc_crypto_library_version(void) {
    return OpenSSL_version(OPENSSL_VERSION_STRING);
}

const char *oc_openssl_ca_file(void) {
    const char *chosen = getenv(X509_get_default_cert_file_env());
    return chosen != NULL ? chosen : X509_get_default_cert_file();
}
