/* A TCP connection, with or without TLS, for protocols that are not HTTP. Certificates are always
 * verified, and no proxy is used. One thread at a time. */
#pragma once

#include "offsetctl/config.h"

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
