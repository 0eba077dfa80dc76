#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "offsetctl/base/system.h"

/* Reads to the end instead of asking for the size, so that a pipe works too. */
int oc_file_read(oc_bytes *out, const char *path, size_t max_bytes, oc_arena *arena,
                 oc_error *err) {
    FILE *in = fopen(path, "rbe");
    if (in == NULL)
        return oc_fail(err, OC_REASON_IO_FAILED, "cannot read %s: %s", path, strerror(errno));
    oc_capture capture;
    FILE *copy = oc_capture_begin(&capture);
    char chunk[16384];
    size_t total = 0, got = sizeof chunk;
    while (got == sizeof chunk && total <= max_bytes) {
        got = fread(chunk, 1, sizeof chunk, in);
        total += fwrite(chunk, 1, got, copy);
    }
    int failure = ferror(in) ? errno : 0;
    fclose(in);
    *out = oc_capture_end(&capture, arena);
    if (failure != 0)
        return oc_fail(err, OC_REASON_IO_FAILED, "cannot read %s: %s", path, strerror(failure));
    if (total > max_bytes)
        return oc_fail(err, OC_REASON_IO_FAILED, "%s is larger than the limit of %s bytes", path,
                       oc_thousands(arena, (int64_t)max_bytes));
    return 0;
}

int oc_file_read_text(oc_bytes *out, const char *path, size_t max_bytes, oc_arena *arena,
                      oc_error *err) {
    if (oc_file_read(out, path, max_bytes, arena, err) < 0)
        return -1;
    return oc_text_decode(out, *out, arena, err) < 0 ? oc_wrap(err, "%s", path) : 0;
}

const char *oc_system_ca_file(void) {
    static const char *const bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                          "/etc/pki/tls/certs/ca-bundle.crt",
                                          "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
    const char *chosen = getenv("SSL_CERT_FILE");
    if (chosen != NULL && *chosen != '\0')
        return chosen;
    for (size_t i = 0; i < OC_COUNT(bundles); i++)
        if (access(bundles[i], R_OK) == 0)
            return bundles[i];
    return NULL;
}
