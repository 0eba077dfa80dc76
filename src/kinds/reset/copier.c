#include "copier.h"

#include <string.h>

#include "offsetctl/base/clock.h"
#include "offsetctl/broker/scan.h"
#include "offsetctl/plan/kept.h"

enum { BETWEEN_LOOKS_AT_PERMIT_MS = 50 };

static bool goes_on(const oc_copier *self) {
    return !self->halted && self->failure.reason == OC_REASON_NONE;
}

/* False at the end of the spans, and after a halt or a failure. */
static bool next_record(oc_message *out, oc_copier *self, oc_scan *scan) {
    oc_read_result result = OC_READ_IDLE;
    while (result == OC_READ_IDLE && goes_on(self)) {
        oc_error err;
        result = oc_scan_next(out, scan, &err);
        if (result == OC_READ_FAILED)
            self->failure = err;
    }
    return result == OC_READ_MESSAGE;
}

/* Earlier copies */

/* Ours are the last, if the record had such headers already. */
static const char *header_text(const oc_message *record, const char *name, oc_arena *arena) {
    oc_bytes found = oc_bytes_of("");
    OC_EACH (header, record->headers)
        if (header->value.data != NULL && strcmp(header->name, name) == 0)
            found = header->value;
    return oc_bytes_copy(arena, found).data;
}

static void pass_over_original(oc_copier *self, const oc_message *copy, oc_arena *arena) {
    oc_partition partition;
    int64_t offset;
    if (strcmp(header_text(copy, OC_KEPT_BY, arena), self->mark) != 0 ||
        strcmp(header_text(copy, OC_KEPT_GROUP, arena), self->group) != 0 ||
        !oc_partition_parse(&partition, header_text(copy, OC_KEPT_PARTITION, arena), arena) ||
        !oc_parse_int(&offset, header_text(copy, OC_KEPT_OFFSET, arena)))
        return;
    partition.topic = header_text(copy, OC_KEPT_TOPIC, arena);
    oc_span *span = OC_SEARCH(self->skipped, &partition, oc_by_partition);
    if (span == NULL || offset < span->from)
        return;
    int64_t from = offset < span->end ? offset + 1 : span->end;
    self->left -= from - span->from;
    span->from = from;
}

static void find_earlier_copies(oc_copier *self, oc_broker *broker) {
    oc_scan scan = {.broker = broker, .spans = self->written, .patience = self->timeout};
    for (oc_message copy; next_record(&copy, self, &scan);) {
        oc_arena *scratch = oc_arena_new();
        pass_over_original(self, &copy, scratch);
        oc_arena_free(scratch);
    }
    oc_scan_close(&scan);
}

/* New copies */

/* What fails after the first may do so only because of it. */
static void on_sent(void *copier, uint64_t tag, oc_fault fault) {
    (void)tag;
    oc_copier *self = copier;
    if (fault.reason != OC_REASON_NONE && self->failure.reason == OC_REASON_NONE)
        oc_error_set(&self->failure, fault.reason, "%s", fault.message);
}

static bool await_permit(const oc_copier *self) {
    while (goes_on(self) && oc_clock_uptime() >= self->permit)
        oc_clock_sleep(BETWEEN_LOOKS_AT_PERMIT_MS);
    return goes_on(self);
}

/* A partition's copies all go to one partition, which keeps their order. Each gets the present
 * time, or retention could delete it at once. */
static void send_copies(oc_copier *self, oc_scan *scan, oc_sender *sender, oc_arena *arena) {
    const char **labels = (const char **)oc_alloc(arena, self->skipped.len, sizeof *labels);
    for (size_t i = 0; i < self->skipped.len; i++)
        labels[i] = oc_partition_label(arena, self->skipped.items[i].partition);
    oc_headers headers = {0};
    for (oc_message record; next_record(&record, self, scan) && await_permit(self);) {
        const oc_span *span = OC_SEARCH(self->skipped, &record, oc_by_partition);
        char offset[OC_DIGITS], time[OC_DIGITS];
        const oc_header origin[] = {
            {OC_KEPT_TOPIC, oc_bytes_of(record.partition.topic)},
            {OC_KEPT_PARTITION, oc_bytes_of(labels[span - self->skipped.items])},
            {OC_KEPT_OFFSET, oc_bytes_of(oc_digits(offset, record.offset))},
            {OC_KEPT_TIME, oc_bytes_of(oc_digits(time, record.time))},
            {OC_KEPT_GROUP, oc_bytes_of(self->group)},
            {OC_KEPT_BY, oc_bytes_of(self->mark)}};
        headers.len = 0;
        OC_EACH (header, record.headers)
            OC_PUSH(arena, headers, *header);
        for (size_t i = 0; i < OC_COUNT(origin); i++)
            OC_PUSH(arena, headers, origin[i]);
        size_t place = (size_t)record.partition.id % self->written.len;
        oc_message copy = {.partition = self->written.items[place].partition,
                           .key = record.key,
                           .value = record.value,
                           .headers = headers};
        oc_error err;
        if (sender->send(sender, &copy, 0, &err) < 0) {
            sender->flush(sender); /* An earlier failure may be the cause. */
            on_sent(self, 0, (oc_fault){err.reason, err.message});
        }
        self->left--;
    }
    sender->flush(sender);
}

void oc_copier_run(void *copier, oc_arena *arena) {
    oc_copier *self = copier;
    oc_broker *broker = NULL;
    oc_sender *sender = NULL;
    oc_error err;
    if (oc_broker_open(&broker, self->cluster, self->timeout, &err) < 0 ||
        broker->records->open_sender(&sender, broker, on_sent, self, &err) < 0) {
        self->failure = err;
    } else {
        sender->is_flushed_seldom = true;
        find_earlier_copies(self, broker);
        oc_scan scan = {.broker = broker, .spans = self->skipped, .patience = self->timeout};
        send_copies(self, &scan, sender, arena);
        oc_scan_close(&scan);
        sender->close(sender);
    }
    oc_broker_close(broker);
    /* Retention has overtaken the reader. The next try begins at the log's new start. */
    if (self->failure.reason == OC_REASON_OUT_OF_RANGE)
        self->failure.reason = OC_REASON_PARTITION_UNAVAILABLE;
}
