#include "offsetctl/net.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "curl_setup.h"
#include "offsetctl/base/system.h"

enum { LONGEST_HOST = 255, HIGHEST_PORT = 65535 };

struct oc_stream {
    CURL *easy;
    curl_socket_t socket;
};

bool oc_stream_is_address(const char *address) {
    static const char in_name[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-";
    size_t host = strspn(address, in_name);
    if (address[0] == '[') {
        host = 1 + strspn(address + 1, "0123456789abcdefABCDEF:.");
        if (address[host++] != ']')
            return false;
    }
    int64_t port = 0;
    return host > 0 && host <= LONGEST_HOST && address[host] == ':' &&
           oc_parse_int(&port, address + host + 1) && port > 0 && port <= HIGHEST_PORT;
}

typedef struct {
    const oc_tls_config *tls;
    oc_error *err;
} handshake;

static CURLcode configure_tls(CURL *easy, void *ssl_context, void *context) {
    (void)easy;
    const handshake *shake = context;
    return shake->tls->configure(ssl_context, shake->tls->context, shake->err) == 0
               ? CURLE_OK
               : CURLE_ABORTED_BY_CALLBACK;
}

static CURLcode set_tls(CURL *easy, const handshake *shake) {
    const oc_tls_config *tls = shake->tls;
    curl_easy_setopt(easy, CURLOPT_SSL_ENABLE_ALPN, 0L);
    if (tls->configure != NULL) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, shake);
        /* With another library under curl, nothing would check the server. */
        const char *library = curl_version_info(CURLVERSION_NOW)->ssl_version;
        return oc_starts_with(library, "OpenSSL/")
                   ? curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, configure_tls)
                   : CURLE_NOT_BUILT_IN;
    }
    const char *ca_file = tls->ca_file != NULL ? tls->ca_file : oc_system_ca_file();
    if (ca_file != NULL)
        curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, tls->cert_file);
    return curl_easy_setopt(easy, CURLOPT_SSLKEY, tls->key_file);
}

/* The scheme only chooses TLS: in connect-only mode curl says nothing in HTTP. */
static CURLcode connect_to(CURL *easy, const char *address, const oc_tls_config *tls,
                           oc_duration timeout, oc_error *err) {
    char url[LONGEST_HOST + sizeof "https://:65535"];
    snprintf(url, sizeof url, "%s://%s", tls->enabled ? "https" : "http", address);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, (long)OC_MAX(timeout, 1));
    handshake shake = {tls, err};
    CURLcode code = tls->enabled ? set_tls(easy, &shake) : CURLE_OK;
    return code == CURLE_OK ? curl_easy_perform(easy) : code;
}

static const char *advice_for(CURLcode code) {
    if (code == CURLE_PEER_FAILED_VERIFICATION)
        return "; caFile must hold the CA that signed its certificate, which must name this "
               "address";
    return code == CURLE_SSL_CONNECT_ERROR ? "; does it speak TLS?" : "";
}

static int fail_with(CURLcode code, oc_error *err) {
    return oc_fail(err, OC_REASON_IO_FAILED, "%s%s", curl_easy_strerror(code), advice_for(code));
}

int oc_stream_open(oc_stream **out, const char *address, const oc_tls_config *tls,
                   oc_duration timeout, oc_error *err) {
    *out = NULL;
    if (!oc_stream_is_address(address))
        return oc_fail(err, OC_REASON_IO_FAILED, "not a host:port");
    oc_curl_setup();
    oc_stream *stream = malloc(sizeof *stream);
    OC_ASSERT(stream != NULL);
    stream->easy = curl_easy_init();
    OC_ASSERT(stream->easy != NULL);

    CURLcode code = connect_to(stream->easy, address, tls, timeout, err);
    if (code == CURLE_OK)
        code = curl_easy_getinfo(stream->easy, CURLINFO_ACTIVESOCKET, &stream->socket);
    if (code != CURLE_OK) {
        oc_stream_free(stream);
        return code == CURLE_ABORTED_BY_CALLBACK ? -1 : fail_with(code, err);
    }
    *out = stream;
    return 0;
}

void oc_stream_free(oc_stream *stream) {
    if (stream == NULL)
        return;
    curl_easy_cleanup(stream->easy);
    free(stream);
}

void oc_stream_abandon(oc_stream *stream) {
    struct linger discard = {.l_onoff = 1};
    setsockopt(stream->socket, SOL_SOCKET, SO_LINGER, &discard, sizeof discard);
}

int oc_stream_send(size_t *count, oc_stream *stream, oc_bytes data, oc_error *err) {
    *count = 0;
    CURLcode code = curl_easy_send(stream->easy, data.data, data.len, count);
    return code == CURLE_OK || code == CURLE_AGAIN ? 0 : fail_with(code, err);
}

int oc_stream_receive(size_t *count, oc_stream *stream, char *buffer, size_t size, oc_error *err) {
    *count = 0;
    CURLcode code = curl_easy_recv(stream->easy, buffer, size, count);
    if (code == CURLE_OK && *count == 0)
        return oc_fail(err, OC_REASON_IO_FAILED, "it closed the connection");
    return code == CURLE_OK || code == CURLE_AGAIN ? 0 : fail_with(code, err);
}

void oc_stream_wait(oc_stream *stream, bool also_to_send, oc_duration timeout) {
    struct pollfd wanted = {.fd = stream->socket,
                            .events = also_to_send ? POLLIN | POLLOUT : POLLIN};
    poll(&wanted, 1, (int)OC_MIN(OC_MAX(timeout, 0), OC_MINUTE));
}
