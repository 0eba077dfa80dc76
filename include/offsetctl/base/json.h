/* JSON is written straight to a stream, because a report can be megabytes long. It is read through
 * jansson. */
#pragma once

#include "offsetctl/base/text.h"
#include "offsetctl/base/time.h"

/* Start with {.out = stream}. `key` is NULL inside an array and at the top. The stream has all of
 * the text only once the outermost value is complete. */
typedef struct {
    FILE *out;
    int indent_depth; /* Containers this shallow get a line for each member; 0 gives one line. */
    int depth;
    bool has_member, has_key;
    size_t waiting; /* Bytes in `buffer`. A call to stdio for each word would cost far more. */
    char buffer[2048];
} oc_json_writer;

/* A key of ours as it is written, for those that are written so often that quoting them shows. */
enum { OC_JSON_KEY_ROOM = 31 };
typedef struct {
    char text[OC_JSON_KEY_ROOM];
    unsigned char len;
} oc_json_key;
/* The array's size is negative, and so does not compile, for a word that is too long. */
#define OC_JSON_KEY(word)                                                                          \
    {"\"" word "\": ",                                                                             \
     sizeof(char[sizeof(word) + 3 < OC_JSON_KEY_ROOM ? (int)sizeof(word) + 3 : -1])}
/* Its value comes next, with the key NULL. */
void oc_json_put_key(oc_json_writer *json, const oc_json_key *key);
/* As the `key` of a call that writes one value: it writes the key at once, and gives NULL. */
#define OC_QUOTED(json, word)                                                                      \
    __extension__({                                                                                \
        static const oc_json_key quoted = OC_JSON_KEY(word);                                       \
        oc_json_put_key(json, &quoted);                                                            \
        NULL;                                                                                      \
    })

void oc_json_open_object(oc_json_writer *json, const char *key);
void oc_json_close_object(oc_json_writer *json);
void oc_json_open_array(oc_json_writer *json, const char *key);
void oc_json_close_array(oc_json_writer *json);
void oc_json_put_null(oc_json_writer *json, const char *key);
void oc_json_put_bool(oc_json_writer *json, const char *key, bool value);
/* `value` is JSON already, and NULL gives null. */
void oc_json_put_raw(oc_json_writer *json, const char *key, const char *value);
void oc_json_put_int(oc_json_writer *json, const char *key, int64_t value);
/* Each of these writes null for its type's "none": NULL, a negative number, NaN and 0. */
void oc_json_put_text(oc_json_writer *json, const char *key, const char *value);
void oc_json_put_count(oc_json_writer *json, const char *key, int64_t value);
void oc_json_put_real(oc_json_writer *json, const char *key, double value);
void oc_json_put_time(oc_json_writer *json, const char *key, oc_time value);
void oc_json_put_texts(oc_json_writer *json, const char *key, oc_texts values);

/* An array that may be long. `write` is called as oc_print_each() calls, and writes one value. */
typedef void oc_json_item(oc_json_writer *json, size_t index, const void *list);
void oc_json_put_each(oc_json_writer *json, const char *key, size_t count, oc_json_item *write,
                      const void *list);

typedef struct json_t oc_json;
typedef enum {
    OC_JSON_NULL, /* Or absent. */
    OC_JSON_BOOL,
    OC_JSON_INT,
    OC_JSON_REAL,
    OC_JSON_TEXT,
    OC_JSON_ARRAY,
    OC_JSON_OBJECT
} oc_json_type;

/* The caller releases *out, and with it all that the getters lend, with oc_json_free(). */
int oc_json_parse(oc_json **out, oc_bytes text, oc_error *err);
void oc_json_free(oc_json *root);

/* The getters take NULL or a value of another type, and then give NULL, 0 or the fallback. */
oc_json_type oc_json_type_of(const oc_json *value);
const oc_json *oc_json_get(const oc_json *object, const char *key);
oc_texts oc_json_keys(const oc_json *object, oc_arena *arena);
size_t oc_json_len(const oc_json *array);
const oc_json *oc_json_at(const oc_json *array, size_t index);
const char *oc_json_text(const oc_json *value);
int64_t oc_json_int(const oc_json *value, int64_t fallback);
bool oc_json_bool(const oc_json *value);
/* The value as JSON on one line, with its keys in their order and its numbers exact. */
const char *oc_json_dump(oc_arena *arena, const oc_json *value);

const char *oc_json_library_version(void);
