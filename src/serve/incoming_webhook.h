/* Decides whether a forge's webhook is genuine, and worth a pass. It does no I/O. */
#pragma once

#include "offsetctl/net.h"

typedef struct {
    const char *secret;        /* NULL or "": every delivery is refused. */
    const char *source_branch; /* NULL if it is the remote's HEAD. */
    const char *ledger_branch; /* NULL if the ledger is in another repository. */
} oc_webhook_rules;

typedef enum {
    OC_WEBHOOK_WAKE,
    OC_WEBHOOK_IGNORE, /* Genuine, but not a push, or one to another branch. */
    OC_WEBHOOK_REFUSE,
    OC_WEBHOOK_OUTCOMES
} oc_webhook_outcome;

/* Takes the signatures of GitHub, Gitea and Forgejo, and GitLab's token or signature. The body is
 * parsed only once it is known to be genuine, and decides nothing but whether to fetch early. */
oc_webhook_outcome oc_webhook_judge(const oc_webhook_rules *rules, oc_properties headers,
                                    oc_bytes body, oc_time now, oc_arena *arena);
