/* Makes one call of broker.h or records.h on Kafka, for the answers that no command shows whole.
 * `kafka_driver CALL FILE` takes {"settings", "timeout", "items"} and prints an array of results.
 */
#include "offsetctl/base/clock.h"
#include "offsetctl/base/crypto.h"
#include "offsetctl/base/json.h"
#include "offsetctl/base/system.h"
#include "offsetctl/broker.h"

typedef struct {
    oc_broker *broker;
    const oc_json *request, *items;
    oc_json_writer json;
    oc_arena *arena;
} driver;

static const char *text(const oc_json *object, const char *key) {
    return oc_json_text(oc_json_get(object, key));
}

static int64_t number(const oc_json *object, const char *key) {
    return oc_json_int(oc_json_get(object, key), -1);
}

static oc_partition partition_of(const oc_json *item) {
    return (oc_partition){.topic = text(item, "topic"), .id = (int32_t)number(item, "partition")};
}

static void put_result(oc_json_writer *json, const char *key, int64_t value, oc_fault fault) {
    oc_json_open_object(json, NULL);
    oc_json_put_count(json, key, value);
    oc_json_put_text(json, "reason", oc_reason_name(fault.reason));
    oc_json_put_text(json, "message", fault.message);
}

static int peek(driver *self, oc_error *err) {
    oc_peeks peeks = {0};
    for (size_t i = 0; i < oc_json_len(self->items); i++) {
        const oc_json *item = oc_json_at(self->items, i);
        OC_PUSH(self->arena, peeks,
                (oc_peek){.partition = partition_of(item),
                          .from = number(item, "from"),
                          .end = number(item, "end")});
    }
    if (self->broker->records->peek(self->broker, peeks, self->arena, err) < 0)
        return -1;
    OC_EACH (each, peeks) {
        put_result(&self->json, "offset", each->offset, each->fault);
        oc_json_put_int(&self->json, "time", each->time);
        oc_json_close_object(&self->json);
    }
    return 0;
}

static void note_sent(void *context, uint64_t tag, oc_fault fault) {
    put_result(context, "offset", (int64_t)tag, fault);
    oc_json_close_object(context);
}

/* It goes on after a failure, as a careless caller would. */
static int pump(driver *self, oc_reader *reader, oc_sender *sender, oc_error *err) {
    oc_partition to = partition_of(oc_json_get(self->request, "to"));
    for (;;) {
        oc_message message;
        oc_read_result result = reader->next(&message, reader, OC_SECOND, err);
        if (result == OC_READ_DONE || result == OC_READ_FAILED) {
            sender->flush(sender);
            return result == OC_READ_DONE ? 0 : -1;
        }
        if (result != OC_READ_MESSAGE)
            continue;
        message.partition = to;
        if (sender->send(sender, &message, (uint64_t)message.offset, err) < 0)
            note_sent(&self->json, (uint64_t)message.offset, (oc_fault){err->reason, err->message});
    }
}

static int copy(driver *self, oc_error *err) {
    oc_spans spans = {0};
    for (size_t i = 0; i < oc_json_len(self->items); i++) {
        const oc_json *item = oc_json_at(self->items, i);
        OC_PUSH(self->arena, spans,
                (oc_span){partition_of(item), number(item, "from"), number(item, "end")});
    }
    oc_reader *reader = NULL;
    oc_sender *sender = NULL;
    if (self->broker->records->open_reader(&reader, self->broker, spans, err) < 0)
        return -1;
    int rc = self->broker->records->open_sender(&sender, self->broker, note_sent, &self->json, err);
    if (rc == 0) {
        rc = pump(self, reader, sender, err);
        sender->close(sender);
    }
    reader->close(reader);
    return rc;
}

static int write_offsets(driver *self) {
    static const char *const outcomes[] = {"accepted", "refused", "partial", "unknown", "not sent"};
    oc_write write = {.group = text(self->request, "group")};
    for (size_t i = 0; i < oc_json_len(self->items); i++) {
        const oc_json *item = oc_json_at(self->items, i);
        OC_PUSH(self->arena, write.offsets,
                (oc_offset){partition_of(item), number(item, "offset"), NULL});
    }
    OC_SORT(write.offsets, oc_by_partition);
    self->broker->ops->write_offsets(self->broker, (oc_writes){.items = &write, .len = 1},
                                     oc_clock_uptime() + number(self->request, "sendWithin"),
                                     self->arena);
    put_result(&self->json, "partitions", (int64_t)write.offsets.len, write.fault);
    oc_json_put_text(&self->json, "outcome", outcomes[write.outcome]);
    oc_json_close_object(&self->json);
    return 0;
}

static void put_offsets(oc_json_writer *json, oc_offsets offsets, oc_arena *arena) {
    oc_json_open_array(json, "commits");
    OC_EACH (commit, offsets) {
        oc_commit_data data = commit->data != NULL ? *commit->data : (oc_commit_data){{"", 0}, -1};
        oc_json_put_text(json, NULL,
                         oc_format(arena, "%s %lld %s %lld",
                                   oc_partition_text(arena, commit->partition),
                                   (long long)commit->offset, oc_hex(arena, data.metadata),
                                   (long long)data.leader_epoch));
    }
    oc_json_close_array(json);
}

static int read_groups(driver *self, oc_error *err) {
    oc_json_writer *json = &self->json;
    oc_groups groups = {0};
    for (size_t i = 0; i < oc_json_len(self->items); i++)
        OC_PUSH(self->arena, groups, (oc_group){.name = oc_json_text(oc_json_at(self->items, i))});
    if (self->broker->ops->read_groups(self->broker, groups, OC_READ_STABLE, self->arena, err) < 0)
        return -1;
    OC_EACH (group, groups) {
        put_result(json, "exists", group->exists, group->fault);
        oc_json_put_text(json, "name", group->name);
        oc_json_put_text(json, "type", oc_group_type_name(group->type));
        oc_json_put_text(json, "state", group->state);
        oc_json_put_text(json, "unsupported", group->unsupported);
        oc_json_put_int(json, "active", group->active);
        oc_json_put_int(json, "expiresSinceEmpty", group->expires_since_empty);
        put_offsets(json, group->commits, self->arena);
        oc_json_open_array(json, "members");
        OC_EACH (member, group->members) {
            oc_texts words = {0};
            OC_EACH (partition, member->assigned)
                OC_PUSH(self->arena, words, oc_partition_text(self->arena, *partition));
            oc_json_put_text(json, NULL,
                             oc_format(self->arena, "%s %s %s %s: %s", member->id,
                                       member->client_id, member->host,
                                       member->instance_id ? member->instance_id : "-",
                                       oc_texts_join(self->arena, words, SIZE_MAX)));
        }
        oc_json_close_array(json);
        oc_json_close_object(json);
    }
    return 0;
}

static int run(driver *self, const char *call, oc_error *err) {
    oc_cluster_config config = {.name = "test"};
    const oc_json *settings = oc_json_get(self->request, "settings");
    oc_texts keys = oc_json_keys(settings, self->arena);
    OC_EACH (key, keys)
        OC_PUSH(self->arena, config.kafka.properties, (oc_property){*key, text(settings, *key)});
    if (oc_kafka_open(&self->broker, &config, number(self->request, "timeout"), err) < 0)
        return -1;
    int rc = oc_text_equal(call, "peek")     ? peek(self, err)
             : oc_text_equal(call, "groups") ? read_groups(self, err)
             : oc_text_equal(call, "copy")   ? copy(self, err)
                                             : write_offsets(self);
    self->broker->ops->close(self->broker);
    return rc;
}

int main(int argc, char **argv) {
    OC_ASSERT(argc == 3);
    driver self = {.json = {.out = stdout}, .arena = oc_arena_new()};
    oc_json *request = NULL;
    oc_bytes file;
    oc_error err;
    OC_ASSERT(oc_file_read(&file, argv[2], SIZE_MAX / 2, self.arena, &err) == 0);
    OC_ASSERT(oc_json_parse(&request, file, &err) == 0);
    self.request = request;
    self.items = oc_json_get(request, "items");
    oc_json_open_array(&self.json, NULL);
    int rc = run(&self, argv[1], &err);
    if (rc < 0)
        note_sent(&self.json, UINT64_MAX, (oc_fault){err.reason, err.message});
    oc_json_close_array(&self.json);
    oc_json_free(request);
    oc_arena_free(self.arena);
    return rc < 0;
}
