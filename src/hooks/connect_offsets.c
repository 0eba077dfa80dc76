/* Reading and writing a connector's offsets. */
#include <string.h>

#include "connect_api.h"

enum { TIMED_OUT = 408 };

static int read_offsets(oc_connector_reading *out, oc_connect *connect, oc_error *err) {
    oc_connector_status status;
    const oc_json *answer = NULL;
    if (oc_connect_status(&status, connect, err) < 0)
        return -1;
    out->is_source = status.is_source;
    out->stopped = status.state == OC_CONNECTOR_STOPPED && status.tasks == 0;
    if (!status.is_source)
        return 0;
    if (oc_connect_call(&answer, connect, "GET", "offsets", err) < 0)
        return connect->status == OC_CONNECT_NOT_FOUND
                   ? oc_fail(err, OC_REASON_UNSUPPORTED,
                             "this Kafka Connect does not show offsets; it takes version 3.6")
                   : -1;
    const oc_json *list = oc_json_get(answer, "offsets");
    if (oc_json_type_of(list) != OC_JSON_ARRAY)
        return oc_fail(err, OC_REASON_HOOK_FAILED,
                       "the hook's url does not answer as Kafka Connect does");
    for (size_t i = 0; i < oc_json_len(list); i++) {
        const oc_json *partition = oc_json_get(oc_json_at(list, i), "partition");
        const oc_json *offset = oc_json_get(oc_json_at(list, i), "offset");
        if (oc_json_type_of(partition) == OC_JSON_OBJECT &&
            oc_json_type_of(offset) == OC_JSON_OBJECT)
            OC_PUSH(connect->arena, out->offsets,
                    (oc_connector_offset){oc_json_dump(connect->arena, partition),
                                          oc_json_dump(connect->arena, offset)});
    }
    return 0;
}

int oc_connector_read(oc_connector_reading *out, const oc_hook_config *hook,
                      const atomic_bool *halted, oc_arena *arena, oc_error *err) {
    *out = (oc_connector_reading){0};
    if (oc_config_require(hook->unresolved, err) < 0)
        return -1;
    oc_connect connect = oc_connect_open(&hook->connect, hook->timeout, arena);
    connect.halted = halted;
    int rc = read_offsets(out, &connect, err);
    oc_connect_close(&connect);
    return rc;
}

/* To Connect, an offset that is null is one to remove. */
static oc_bytes body_of(oc_connector_offsets offsets, oc_arena *arena) {
    oc_capture capture;
    oc_json_writer json = {.out = oc_capture_begin(&capture)};
    oc_json_open_object(&json, NULL);
    oc_json_open_array(&json, "offsets");
    OC_EACH (each, offsets) {
        oc_json_open_object(&json, NULL);
        oc_json_put_raw(&json, "partition", each->partition);
        oc_json_put_raw(&json, "offset", each->offset);
        oc_json_close_object(&json);
    }
    oc_json_close_array(&json);
    oc_json_close_object(&json);
    return oc_capture_end(&capture, arena);
}

/* The connection is new, because libcurl sends a request again if a used one closes unanswered. */
oc_connector_answer oc_connector_write(const oc_hook_config *hook, oc_connector_offsets offsets,
                                       oc_arena *arena, oc_error *err) {
    oc_connect connect = oc_connect_open(&hook->connect, hook->timeout, arena);
    const oc_json *answer = NULL;
    oc_connector_answer result = OC_CONNECTOR_UNKNOWN;
    if (oc_connect_patch(&answer, &connect, "offsets", body_of(offsets, arena), err) == 0) {
        const char *message = oc_json_text(oc_json_get(answer, "message"));
        result = message != NULL && strstr(message, "framework-managed") != NULL
                     ? OC_CONNECTOR_ACCEPTED_UNCHECKED
                     : OC_CONNECTOR_ACCEPTED;
    } else if (connect.status / 100 == 4 && connect.status != TIMED_OUT) {
        result = OC_CONNECTOR_REFUSED;
    }
    oc_connect_close(&connect);
    return result;
}
