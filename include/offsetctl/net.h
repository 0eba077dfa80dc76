#pragma once

#include "offsetctl/config.h"

/* An HTTP client that keeps its connections. It speaks only http and https, follows no redirect,
 * and always verifies certificates. Errors name the host and never the rest of a URL, which may be
 * a secret. One thread at a time. */

typedef struct oc_http oc_http;

oc_http *oc_http_new(void);
void oc_http_free(oc_http *http);

typedef struct {
    const char *method, *url;
    oc_properties headers; /* A CR or LF in one fails the request. */
    oc_bytes body;
    const char *ca_file; /* NULL: the system's. */
    oc_duration timeout; /* 0: 20s. */
    size_t max_response; /* 0: keep the first 64 KiB. Otherwise a longer body is an error. */
    bool no_proxy;
    bool (*cancelled)(void *context); /* Optional; asked while waiting, to give up early. */
    void *context;
} oc_http_request;

typedef struct {
    int status;    /* 0 if no answer came. */
    oc_bytes body; /* Ends with a NUL. */
    oc_properties headers;
    oc_duration retry_after; /* 0 if not given; an hour at most. */
    bool worth_retrying;     /* A failed connection, a time-out, 408, 429 or 5xx. */
} oc_http_response;

/* Any answer is a success, whatever its status. `out` is filled in after a failure too. */
int oc_http_send(oc_http_response *out, oc_http *http, const oc_http_request *request,
                 oc_arena *arena, oc_error *err);
const char *oc_http_header(const oc_http_response *response, const char *name); /* Or NULL. */
/* "HTTP 503: the start of the body", cleaned for a message. */
const char *oc_http_describe(oc_arena *arena, const oc_http_response *response);
/* The same where any part of `url` may be a secret, which an error page may quote. */
const char *oc_http_describe_for(oc_arena *arena, const oc_http_response *response,
                                 const char *url);
/* Percent-encodes all but the unreserved characters. */
const char *oc_url_escape(oc_arena *arena, oc_bytes text);
/* "https://host:8443", which is safe to log; NULL unless it is a valid http or https URL. */
const char *oc_url_origin(oc_arena *arena, const char *url);

const char *oc_http_library_version(void);

/* A TCP connection, with or without TLS, for protocols that are not HTTP. Certificates are always
 * verified, and no proxy is used. One thread at a time. */

typedef struct oc_stream oc_stream;

/* Whether it is "host:port" or "[v6]:port", and nothing more. */
bool oc_stream_is_address(const char *address);

/* Waits for the connection and the handshake. The caller owns *out, which is NULL on failure. */
int oc_stream_open(oc_stream **out, const char *address, const oc_tls_config *tls,
                   oc_duration timeout, oc_error *err);
void oc_stream_free(oc_stream *stream);

/* These never wait: *count is 0 if nothing can move now. What was not sent must be offered again
 * unchanged. The end of the stream is an error. */
int oc_stream_send(size_t *count, oc_stream *stream, oc_bytes data, oc_error *err);
int oc_stream_receive(size_t *count, oc_stream *stream, char *buffer, size_t size, oc_error *err);

/* Call it only after a receive has given nothing, since TLS may hold bytes that it cannot see. */
void oc_stream_wait(oc_stream *stream, bool also_to_send, oc_duration timeout);
