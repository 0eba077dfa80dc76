/* Who we say that we are to a server, and how we know who it is. */
#pragma once

#include "remote.h"

/* The credentials for one connection. Each is offered once, or a wrong one would be for ever. */
typedef struct {
    const char *section; /* Of the config, where the user wrote them. */
    const char *username, *token, *passphrase;
    oc_texts keys; /* SSH key files, in the order to try them; NULL stands for the agent. */
    size_t offered;
    bool asked;
} oc_login;

/* Copies all that it needs into `arena`. */
int oc_login_prepare(oc_login *out, const oc_remote *remote, oc_arena *arena, oc_error *err);
/* As libgit2's credentials callback. */
int oc_login_offer(git_credential **out, oc_login *login, const char *url_user, unsigned allowed);
/* What to do about a server that took none of them. */
const char *oc_login_advice(oc_arena *arena, const oc_login *login, oc_transport transport);

/* Gives libgit2 the CA certificates or host keys for `remote`. It keeps both for the whole process,
 * so those of the source and of the ledger count for either. */
int oc_trust_prepare(oc_remote *remote, oc_arena *arena, oc_error *err);
