#include "offsetctl/secret.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/text.h"

/* Tokens rotate for months, so the oldest make way. Reloading the config declares the rest anew. */
enum { MOST_SECRETS = 1024, SHORTEST_SECRET = 6 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *secrets[MOST_SECRETS];
static size_t declared;

void oc_secret_declare(const char *value) {
    if (value == NULL || strlen(value) < SHORTEST_SECRET)
        return;
    pthread_mutex_lock(&lock);
    bool known = false;
    for (size_t i = 0; i < MOST_SECRETS && secrets[i] != NULL && !known; i++)
        known = strcmp(secrets[i], value) == 0;
    if (!known) {
        char **slot = &secrets[declared++ % MOST_SECRETS];
        free(*slot);
        *slot = strdup(value);
        OC_ASSERT(*slot != NULL);
    }
    pthread_mutex_unlock(&lock);
}

void oc_secret_mask(char *text) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < MOST_SECRETS && secrets[i] != NULL; i++) {
        size_t len = strlen(secrets[i]);
        for (char *at = strstr(text, secrets[i]); at != NULL; at = strstr(at + 3, secrets[i])) {
            memset(at, '*', 3);
            memmove(at + 3, at + len, strlen(at + len) + 1);
        }
    }
    pthread_mutex_unlock(&lock);
}
