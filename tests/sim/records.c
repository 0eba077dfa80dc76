/* Replaces records.h: looking at timestamps, reading records, and sending them. */
#include "checks.h"

typedef struct {
    oc_reader reader;
    oc_spans spans;
    bool fetched;
} reader;

static oc_message letter_at(int32_t partition, int64_t offset) {
    const sim_letter *letter = &world.dead[partition].letters[offset];
    return (oc_message){.partition = sim_partition(SIM_DEAD_LETTERS, partition),
                        .offset = offset,
                        .time = OC_DAY + letter->written_at,
                        .key = oc_bytes_of(sim_keys[letter->key]),
                        .value = {(const char *)letter, sizeof *letter}};
}

static oc_message record_at(oc_partition partition, int64_t offset) {
    if (oc_text_equal(partition.topic, SIM_DEAD_LETTERS))
        return letter_at(partition.id, offset);
    if (oc_text_equal(partition.topic, SIM_KEPT))
        return sim_kept_at(partition.id, offset);
    if (world.carries)
        return sim_copied_record_at(partition, offset);
    return (oc_message){
        .partition = partition, .offset = offset, .value = sim_value_at(partition.id, offset)};
}

static oc_read_result next(oc_message *out, oc_reader *base, oc_duration wait, oc_error *err) {
    (void)wait;
    reader *self = (reader *)base;
    if (self->spans.len == 0)
        return OC_READ_DONE;
    if (!self->fetched &&
        sim_reply(sim_ask(SIM_BROKER, "read records"), OC_REASON_CLUSTER_UNREACHABLE, err) < 0)
        return OC_READ_FAILED;
    self->fetched = true;
    oc_span *span = &self->spans.items[sim_random() % self->spans.len];
    if (oc_text_equal(span->partition.topic, SIM_TOPIC) && !world.carries)
        span->from = sim_next_record(span->from);
    if (span->from < span->end) {
        *out = record_at(span->partition, span->from++);
        return OC_READ_MESSAGE;
    }
    *out = (oc_message){.partition = span->partition};
    *span = self->spans.items[--self->spans.len];
    return OC_READ_SPAN_END;
}

static void close_reader(oc_reader *self) {
    (void)self;
}

static int open_reader(oc_reader **out, oc_broker *broker, oc_spans spans, oc_error *err) {
    (void)broker, (void)err;
    reader *self = OC_NEW(history.arena, reader);
    *self = (reader){.reader = {next, close_reader, sim_random() % 2 == 0}, .spans = spans};
    OC_UNSHARE(history.arena, self->spans);
    OC_EACH (span, self->spans)
        span->partition = oc_partition_copy(history.arena, span->partition);
    *out = &self->reader;
    return 0;
}

typedef struct {
    oc_sender sender;
    oc_sent *sent;
    void *context;
    bool broken;
} sender;

static int send_one(oc_sender *base, const oc_message *message, uint64_t tag, oc_error *err) {
    (void)err;
    sender *self = (sender *)base;
    bool is_copy = oc_text_equal(message->partition.topic, SIM_KEPT);
    self->broken =
        self->broken || !(is_copy ? sim_keep(message) : sim_deliver(message->value, SIM_BROKER));
    oc_fault fault = {OC_REASON_CLUSTER_UNREACHABLE, "it was not acknowledged"};
    self->sent(self->context, tag, self->broken ? fault : (oc_fault){0});
    return 0;
}

static void do_nothing(oc_sender *self) {
    (void)self;
}

static int open_sender(oc_sender **out, oc_broker *broker, oc_sent *sent, void *context,
                       oc_error *err) {
    (void)broker, (void)err;
    sender *self = OC_NEW(history.arena, sender);
    *self = (sender){
        {.send = send_one, .flush = do_nothing, .close = do_nothing}, sent, context, false};
    *out = &self->sender;
    return 0;
}

static void peek_at(oc_peek *out) {
    const sim_log *log = &world.logs[out->partition.id];
    OC_ASSERT(oc_text_equal(out->partition.topic, SIM_TOPIC));
    out->fault = (oc_fault){0};
    out->offset = out->from < sim_stable_end(log) ? out->from : OC_NO_OFFSET;
    bool has_time = out->offset != OC_NO_OFFSET && out->offset < log->unstamped_from;
    out->time = has_time ? sim_stamp_of(out->offset) : 0;
    out->unstamped = out->reads_all && out->offset != OC_NO_OFFSET &&
                     OC_MIN(out->end, sim_stable_end(log)) > log->unstamped_from;
}

static int peek(oc_broker *broker, oc_peeks peeks, oc_arena *arena, oc_error *err) {
    (void)broker, (void)arena;
    sim_fate fate = sim_ask(SIM_BROKER, "peek");
    OC_EACH (each, peeks)
        peek_at(each);
    return sim_reply(fate, OC_REASON_CLUSTER_UNREACHABLE, err);
}

const oc_record_ops sim_record_ops = {
    .peek = peek, .open_reader = open_reader, .open_sender = open_sender};
