#include "letter.h"

#include <ctype.h>
#include <string.h>

#include "offsetctl/base/map.h"
#include "offsetctl/plan/kept.h"

enum { LONGEST_TOPIC = 255, INT32_BYTES = 4, INT32_DIGITS = 9 };
enum { LONGEST_CLASS = 255, MOST_DIGITS_IN_CLASS = 4, LEAST_PACKAGES = 2, HASH_DIGITS = 16 };

typedef enum { FIRST, LAST } repeat; /* Which one counts, after several failures. */
typedef enum { BIG_ENDIAN_INT32, DECIMAL } encoding;

typedef struct {
    const char *topic, *partition;
    encoding number;
    repeat take;
    const char *group; /* A header that names the group only beside this origin. */
} origin_format;

/* Retry topics come first: beside their headers, the others name a retry topic. Karafka comes last,
 * because it also writes its headers on records that it merely forwards. */
static const origin_format kafka_origins[] = {
    {"kafka_original-topic", "kafka_original-partition", BIG_ENDIAN_INT32, FIRST, NULL},
    {"delayed-retry-topic", "delayed-retry-partition", DECIMAL, LAST, NULL},
    {"kafka_dlt-original-topic", "kafka_dlt-original-partition", BIG_ENDIAN_INT32, LAST, NULL},
    {"x-original-topic", "x-original-partition", BIG_ENDIAN_INT32, LAST, NULL},
    {"__connect.errors.topic", "__connect.errors.partition", DECIMAL, LAST, NULL},
    {"__streams.errors.topic", "__streams.errors.partition", DECIMAL, LAST, NULL},
    {"dead-letter-topic", "dead-letter-partition", DECIMAL, FIRST, NULL},
    {"source_topic", "source_partition", DECIMAL, LAST, "source_consumer_group"},
    {"original_topic", "original_partition", DECIMAL, LAST, "original_consumer_group"},
};
#define SPRING_GROUP "kafka_dlt-original-consumer-group"
#define CONNECT_CONNECTOR "__connect.errors.connector.name"
#define ROCKETMQ_ORIGIN "RETRY_TOPIC"

/* Spring wraps every error in the same class, so the cause says more. */
static const struct {
    const char *name;
    repeat take;
} error_classes[] = {
    {"kafka_dlt-exception-cause-fqcn", LAST},
    {"kafka_dlt-exception-fqcn", LAST},
    {"kafka_dlt-key-exception-fqcn", LAST},
    {"kafka_exception-cause-fqcn", LAST},
    {"kafka_exception-fqcn", LAST},
    {"kafka_key-exception-fqcn", LAST},
    {"x-exception-fqcn", LAST},
    {"__connect.errors.exception.class.name", LAST},
    {"__streams.errors.exception", LAST},
    {"dead-letter-exception-class-name", FIRST},
    {"delayed-retry-exception-class-name", FIRST},
};

/* A star at the end stands for any rest. A kept attempt count would cost the record its next
 * retries, and stack traces would pile up until it is too large to send. Karafka's stay: it
 * replaces them at the next failure, and an application may use such plain names for itself. */
static const char *const kafka_failure_headers[] = {"kafka_dlt-*",
                                                    "kafka_original-*",
                                                    "kafka_exception-*",
                                                    "kafka_key-exception-*",
                                                    "retry_topic-*",
                                                    "springDeserializerException*",
                                                    "x-original-topic",
                                                    "x-original-partition",
                                                    "x-original-offset",
                                                    "x-original-timestamp*",
                                                    "x-exception-fqcn",
                                                    "x-exception-message",
                                                    "x-exception-stacktrace",
                                                    "__connect.errors.*",
                                                    "__streams.errors.*",
                                                    "dead-letter-*",
                                                    "delayed-retry-*",
                                                    "deserialization-failure-*",
                                                    (OC_KEPT_PREFIX "*"),
                                                    OC_KEPT_BY,
                                                    OC_LETTER_ID_HEADER,
                                                    NULL};
/* RocketMQ's sender also drops those that would steer the broker. */
static const char *const rocketmq_failure_headers[] = {
    "DELAY",    "REAL_TOPIC",        "REAL_QID", "RECONSUME_TIME", (OC_KEPT_PREFIX "*"),
    OC_KEPT_BY, OC_LETTER_ID_HEADER, NULL};

static bool is_named(const oc_header *header, const char *name) {
    return header->name[0] == name[0] && strcmp(header->name, name) == 0;
}

static oc_bytes find(const oc_message *letter, const char *name, repeat take) {
    oc_bytes found = {0};
    OC_EACH (header, letter->headers) {
        if (!is_named(header, name))
            continue;
        found = header->value;
        if (take == FIRST)
            break;
    }
    return found;
}

bool oc_letter_has_header(const oc_message *letter, const char *name) {
    return name != NULL && find(letter, name, LAST).data != NULL;
}

static bool is_topic_name(oc_bytes name, bool on_kafka) {
    for (size_t i = 0; i < name.len; i++) {
        char c = name.data[i];
        if (!isalnum((unsigned char)c) && c != '-' && c != '_' &&
            (on_kafka ? c != '.' : c != '%' && c != '|'))
            return false;
    }
    return name.len > 0 && name.len <= LONGEST_TOPIC;
}

static int32_t decode_partition(oc_bytes bytes, encoding number) {
    bool decimal = number == DECIMAL;
    if (decimal ? bytes.len == 0 || bytes.len > INT32_DIGITS : bytes.len != INT32_BYTES)
        return -1;
    int64_t value = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (decimal && !isdigit(byte))
            return -1;
        value = decimal ? value * 10 + (byte - '0') : value * 256 + byte;
    }
    return value <= INT32_MAX ? (int32_t)value : -1;
}

static const origin_format *format_of(const oc_message *letter) {
    for (size_t i = 0; i < OC_COUNT(kafka_origins); i++)
        if (find(letter, kafka_origins[i].topic, kafka_origins[i].take).data != NULL)
            return &kafka_origins[i];
    return NULL;
}

/* A skipped record may have had other headers already, so those of its copy come before them. */
static const oc_origin_headers kept_headers = {OC_KEPT_TOPIC, OC_KEPT_PARTITION, OC_KEPT_GROUP,
                                               NULL};

/* Four digits are no partition's number when they are read as bytes, so both forms can be tried. */
static oc_letter_source named_origin(const oc_message *letter, const oc_origin_headers *named) {
    oc_bytes partition =
        named->partition != NULL ? find(letter, named->partition, LAST) : (oc_bytes){0};
    int32_t id = decode_partition(partition, DECIMAL);
    if (id < 0 && partition.len > 0 && partition.data[0] == '\0')
        id = decode_partition(partition, BIG_ENDIAN_INT32);
    return (oc_letter_source){find(letter, named->topic, LAST), id};
}

static oc_letter_source claimed_origin(const oc_message *letter, oc_broker_kind broker,
                                       const oc_origin_headers *named) {
    if (oc_letter_has_header(letter, named->topic))
        return named_origin(letter, named);
    if (oc_letter_has_header(letter, kept_headers.topic))
        return named_origin(letter, &kept_headers);
    if (broker == OC_BROKER_ROCKETMQ)
        return (oc_letter_source){find(letter, ROCKETMQ_ORIGIN, LAST), -1};
    const origin_format *format = format_of(letter);
    if (format == NULL)
        return (oc_letter_source){.partition = -1};
    oc_bytes partition = find(letter, format->partition, format->take);
    return (oc_letter_source){find(letter, format->topic, format->take),
                              decode_partition(partition, format->number)};
}

oc_letter_source oc_letter_origin(const oc_message *letter, oc_broker_kind broker,
                                  const oc_origin_headers *named) {
    oc_letter_source origin = claimed_origin(letter, broker, named);
    bool on_kafka = broker == OC_BROKER_KAFKA;
    if (!is_topic_name(origin.topic, on_kafka))
        return (oc_letter_source){.partition = -1};
    return (oc_letter_source){origin.topic, on_kafka ? origin.partition : -1};
}

oc_letter_group oc_letter_group_of(const oc_message *letter, const oc_origin_headers *named) {
    if (oc_letter_has_header(letter, named->group))
        return (oc_letter_group){.name = find(letter, named->group, LAST)};
    if (oc_letter_has_header(letter, kept_headers.group))
        return (oc_letter_group){.name = find(letter, kept_headers.group, LAST)};
    /* After several failures, the last header is the newest. */
    for (size_t i = letter->headers.len; i-- > 0;) {
        const oc_header *header = &letter->headers.items[i];
        bool is_connector = is_named(header, CONNECT_CONNECTOR);
        if (is_connector || is_named(header, SPRING_GROUP))
            return (oc_letter_group){header->value, is_connector};
    }
    for (const origin_format *format = kafka_origins;
         format < kafka_origins + OC_COUNT(kafka_origins); format++)
        if (oc_letter_has_header(letter, format->group) && format_of(letter) == format)
            return (oc_letter_group){.name = find(letter, format->group, LAST)};
    return (oc_letter_group){0};
}

static bool spells(oc_bytes bytes, const char *text) {
    return bytes.len == strlen(text) && memcmp(bytes.data, text, bytes.len) == 0;
}

bool oc_letter_names_another_group(const oc_message *letter, const char *group,
                                   const oc_origin_headers *named) {
    oc_letter_group theirs = oc_letter_group_of(letter, named);
    if (group == NULL || theirs.name.len == 0 || spells(theirs.name, group))
        return false;
    return !theirs.is_connector || !oc_starts_with(group, OC_CONNECT_GROUP_PREFIX) ||
           !spells(theirs.name, group + strlen(OC_CONNECT_GROUP_PREFIX));
}

static bool ends_like_an_error(oc_bytes name) {
    static const char *const endings[] = {"Exception", "Error", "Throwable",
                                          "Failure",   "Fault", "Timeout"};
    for (size_t i = 0; i < OC_COUNT(endings); i++) {
        size_t len = strlen(endings[i]);
        if (name.len >= len && memcmp(name.data + name.len - len, endings[i], len) == 0)
            return true;
    }
    return false;
}

/* Such as "Http404Exception", "Net::ReadTimeout" or "com.shop.OutOfStock". The name is shown and
 * kept for good, so this must not let a sentence, an address, a token or a number through. A bare
 * word, or one in a single package, may be a person's name, so it passes only in a header that is
 * known to be for a class. */
static bool is_class_name(oc_bytes name, bool known_header) {
    size_t digits = 0, dots = 0, last_part = 0, first_capital = SIZE_MAX;
    for (size_t i = 0; i < name.len; i++) {
        unsigned char byte = (unsigned char)name.data[i];
        if (byte == '.' || byte == ':')
            last_part = i + 1;
        else if (!isalnum(byte) && byte != '$' && byte != '_')
            return false;
        dots += byte == '.';
        digits += isdigit(byte) != 0;
        first_capital = isupper(byte) ? OC_MIN(first_capital, i) : first_capital;
    }
    bool in_package = dots >= (known_header ? 1 : LEAST_PACKAGES) && first_capital == last_part;
    return name.len <= LONGEST_CLASS && digits <= MOST_DIGITS_IN_CLASS &&
           last_part + 1 < name.len && isupper((unsigned char)name.data[last_part]) &&
           ((known_header && last_part == 0) || in_package || ends_like_an_error(name));
}

oc_bytes oc_letter_error(const oc_message *letter, const oc_origin_headers *named) {
    oc_bytes name = named->error != NULL ? find(letter, named->error, LAST) : (oc_bytes){0};
    bool known_header = name.len == 0;
    for (size_t i = 0; name.len == 0 && i < OC_COUNT(error_classes); i++)
        name = find(letter, error_classes[i].name, error_classes[i].take);
    if (name.len == 0)
        return (oc_bytes){0};
    return is_class_name(name, known_header) ? name : oc_bytes_of(OC_UNKNOWN_NAME);
}

static bool matches(oc_texts globs, oc_bytes name) {
    char text[LONGEST_TOPIC + LONGEST_CLASS];
    if (name.data == NULL)
        return false;
    OC_ASSERT(name.len < sizeof text);
    memcpy(text, name.data, name.len);
    text[name.len] = '\0';
    return oc_glob_any(globs, text);
}

bool oc_letter_is_selected(const oc_message *letter, oc_broker_kind broker,
                           const oc_letter_filter *filter) {
    const oc_selection *select = &filter->select;
    return (select->since == 0 || letter->time >= select->since) &&
           (select->until == 0 || (letter->time > 0 && letter->time < select->until)) &&
           (select->errors.len == 0 ||
            matches(select->errors, oc_letter_error(letter, &filter->headers))) &&
           (select->topics.len == 0 ||
            matches(select->topics, oc_letter_origin(letter, broker, &filter->headers).topic));
}

/* It runs for every header of every letter, and a real glob takes several times as long. */
static bool is_listed(const char *name, const char *const *patterns) {
    for (; *patterns != NULL; patterns++) {
        const char *pattern = *patterns;
        size_t same = 0;
        while (name[same] != '\0' && pattern[same] != '*' && name[same] == pattern[same])
            same++;
        if (pattern[same] == '*' || pattern[same] == name[same])
            return true;
    }
    return false;
}

static bool is_from_failure(const char *name, const oc_recovery_order *order) {
    bool on_kafka = order->broker_kind == OC_BROKER_KAFKA;
    /* In a retry topic, the client needs it to give the message its own topic back. */
    if (!on_kafka && strcmp(name, ROCKETMQ_ORIGIN) == 0)
        return order->deliver != OC_DELIVER_RETRY;
    const oc_origin_headers *named = &order->filter.headers;
    return is_listed(name, on_kafka ? kafka_failure_headers : rocketmq_failure_headers) ||
           oc_text_equal(name, named->topic) || oc_text_equal(name, named->partition) ||
           oc_text_equal(name, named->group) || oc_text_equal(name, named->error);
}

/* Where the headers begin that a reset added to its copy, or SIZE_MAX if this is no such copy.
 * RocketMQ keeps no order among them. */
static size_t added_by_reset(const oc_message *letter, oc_broker_kind broker) {
    if (broker != OC_BROKER_KAFKA || letter->headers.len == 0 ||
        !is_named(OC_LAST(letter->headers), OC_KEPT_BY))
        return SIZE_MAX;
    for (size_t i = letter->headers.len; i-- > 0;)
        if (is_named(&letter->headers.items[i], OC_KEPT_TOPIC))
            return i;
    return SIZE_MAX;
}

oc_headers oc_letter_own_headers(const oc_message *letter, const oc_recovery_order *order,
                                 oc_arena *arena) {
    oc_headers own = {0};
    OC_RESERVE(arena, own, letter->headers.len + 2);
    /* A skipped record may have been a dead letter itself, whose reader needs those headers. */
    size_t added = added_by_reset(letter, order->broker_kind);
    for (size_t i = 0; i < OC_MIN(letter->headers.len, added); i++) {
        const oc_header *header = &letter->headers.items[i];
        if (added != SIZE_MAX ? !is_named(header, OC_LETTER_ID_HEADER)
                              : !is_from_failure(header->name, order))
            own.items[own.len++] = *header;
    }
    /* A letter that RocketMQ did not make, such as a skipped record's copy, names it elsewhere. */
    if (order->deliver == OC_DELIVER_RETRY && !oc_letter_has_header(letter, ROCKETMQ_ORIGIN))
        own.items[own.len++] =
            (oc_header){ROCKETMQ_ORIGIN,
                        oc_letter_origin(letter, order->broker_kind, &order->filter.headers).topic};
    return own;
}

const char *oc_letter_id(const oc_message *letter, const oc_recovery_order *order,
                         oc_arena *arena) {
    oc_partition partition = letter->partition;
    char time[OC_DIGITS];
    const char *broker = partition.broker != NULL ? partition.broker : "";
    /* With printf() this takes twice as long, which slows a whole republish by 3%. */
    char *text = oc_alloc(
        arena, strlen(partition.topic) + strlen(broker) + 2 * sizeof time + HASH_DIGITS + 3, 1);
    char *at = stpcpy(stpcpy(text, partition.topic), "/");
    if (partition.broker != NULL)
        at = stpcpy(stpcpy(at, broker), ":");
    at = stpcpy(oc_append_digits(at, partition.id), "/");
    at = stpcpy(oc_append_digits(at, letter->offset), "/");
    /* The time serves where topics have no id. */
    const char *stamp = oc_digits(time, letter->time);
    uint64_t hash = oc_hash(order->topic_hash, stamp, strlen(stamp));
    for (size_t i = 0; i < HASH_DIGITS; i++, hash >>= 4)
        at[i] = "0123456789abcdef"[hash & 0xf];
    at[HASH_DIGITS] = '\0';
    return text;
}

bool oc_letter_is_skipped(const oc_message *letter, const oc_recovery_order *order) {
    oc_offset place = {letter->partition, letter->offset, NULL};
    return order->skip.len > 0 && OC_SEARCH(order->skip, &place, oc_by_place) != NULL;
}
