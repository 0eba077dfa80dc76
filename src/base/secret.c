#include "offsetctl/base/secret.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/base/text.h"

enum { MOST_SECRETS = 1024, SHORTEST_SECRET = 6 };

/* The oldest make way. */
typedef struct {
    char *values[MOST_SECRETS];
    size_t declared;
} ring;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ring lasting, rotating;

static void add(ring *to, const char *value) {
    if (value == NULL || strlen(value) < SHORTEST_SECRET)
        return;
    pthread_mutex_lock(&lock);
    bool known = false;
    for (size_t i = 0; i < MOST_SECRETS && to->values[i] != NULL && !known; i++)
        known = strcmp(to->values[i], value) == 0;
    if (!known) {
        char **slot = &to->values[to->declared++ % MOST_SECRETS];
        free(*slot);
        *slot = strdup(value);
        OC_ASSERT(*slot != NULL);
    }
    pthread_mutex_unlock(&lock);
}

void oc_secret_declare(const char *value) {
    add(&lasting, value);
}

void oc_secret_declare_rotating(const char *value) {
    add(&rotating, value);
}

static void mark(bool *is_secret, const char *text, const ring *secrets) {
    for (size_t i = 0; i < MOST_SECRETS && secrets->values[i] != NULL; i++) {
        const char *secret = secrets->values[i];
        size_t len = strlen(secret);
        for (const char *at = strstr(text, secret); at != NULL; at = strstr(at + 1, secret))
            memset(is_secret + (at - text), true, len);
    }
}

/* All are found before any is replaced, because one secret may hold or overlap another. */
void oc_secret_mask(char *text) {
    size_t len = strlen(text);
    bool *is_secret = calloc(len + 1, sizeof *is_secret);
    OC_ASSERT(is_secret != NULL);
    pthread_mutex_lock(&lock);
    mark(is_secret, text, &rotating);
    mark(is_secret, text, &lasting);
    pthread_mutex_unlock(&lock);
    char *to = text;
    for (size_t i = 0; i < len; i++) {
        if (!is_secret[i])
            *to++ = text[i];
        else if (!is_secret[i + 1])
            to = (char *)memset(to, '*', 3) + 3;
    }
    *to = '\0';
    free(is_secret);
}

const char *oc_secret_quote(oc_arena *arena, const char *text, size_t max_bytes) {
    char *masked = oc_format(arena, "%s", text != NULL ? text : "");
    oc_secret_mask(masked);
    return oc_text_clean(arena, masked, max_bytes);
}
