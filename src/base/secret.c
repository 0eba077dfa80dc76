#include "offsetctl/secret.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/text.h"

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

static void mask(char *text, const ring *secrets) {
    for (size_t i = 0; i < MOST_SECRETS && secrets->values[i] != NULL; i++) {
        const char *secret = secrets->values[i];
        size_t len = strlen(secret);
        for (char *at = strstr(text, secret); at != NULL; at = strstr(at + 3, secret)) {
            memset(at, '*', 3);
            memmove(at + 3, at + len, strlen(at + len) + 1);
        }
    }
}

void oc_secret_mask(char *text) {
    pthread_mutex_lock(&lock);
    mask(text, &rotating);
    mask(text, &lasting);
    pthread_mutex_unlock(&lock);
}
