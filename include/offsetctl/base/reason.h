/* Every reason, listed once. The names are public: JSON, the ledger and metrics carry them. */
#pragma once

#include <stdbool.h>

#define OC_REASONS(X)                                                                              \
    /* Waiting */                                                                                  \
    X(GROUP_ACTIVE, "GroupActive")                                                                 \
    X(COMMITS_MOVING, "CommitsMoving")                                                             \
    X(NOT_BEFORE, "NotBefore")                                                                     \
    X(DRAINING, "Draining")                                                                        \
    X(CLUSTER_UNREACHABLE, "ClusterUnreachable")                                                   \
    X(PARTITION_UNAVAILABLE, "PartitionUnavailable")                                               \
    X(BROKER_STARTING, "BrokerStarting")                                                           \
    X(SURVEYING, "Surveying")                                                                      \
    X(INTERRUPTED, "Interrupted")                                                                  \
    /* Blocked */                                                                                  \
    X(UNKNOWN_CLUSTER, "UnknownCluster")                                                           \
    X(UNKNOWN_GROUP, "UnknownGroup")                                                               \
    X(UNKNOWN_TOPIC, "UnknownTopic")                                                               \
    X(UNKNOWN_PARTITION, "UnknownPartition")                                                       \
    X(UNKNOWN_REQUEST, "UnknownRequest")                                                           \
    X(UNKNOWN_HOOK, "UnknownHook")                                                                 \
    X(NO_COMMIT, "NoCommit")                                                                       \
    X(OUT_OF_RANGE, "OutOfRange")                                                                  \
    X(OFFSET_MOVED, "OffsetMoved")                                                                 \
    X(TOPIC_RECREATED, "TopicRecreated")                                                           \
    X(CLUSTER_CHANGED, "ClusterChanged")                                                           \
    X(LIMIT_EXCEEDED, "LimitExceeded")                                                             \
    X(POLICY_DENIED, "PolicyDenied")                                                               \
    X(CONFLICT, "Conflict")                                                                        \
    X(NOT_AUTHORIZED, "NotAuthorized")                                                             \
    X(UNSUPPORTED, "Unsupported")                                                                  \
    X(INVALID_MANIFEST, "InvalidManifest")                                                         \
    X(INVALID_TARGET, "InvalidTarget")                                                             \
    X(STALE, "Stale")                                                                              \
    /* Drifted */                                                                                  \
    X(COMMITS_LOST, "CommitsLost")                                                                 \
    X(NOT_ENFORCED, "NotEnforced")                                                                 \
    X(COOLDOWN, "Cooldown")                                                                        \
    X(REQUEST_PENDING, "RequestPending")                                                           \
    /* InSync */                                                                                   \
    X(OWN_START, "OwnStart")                                                                       \
    /* Over */                                                                                     \
    X(EDITED_AFTER_APPLY, "EditedAfterApply")                                                      \
    X(NAME_USED, "NameUsed")                                                                       \
    X(PRE_EXISTING, "PreExisting")                                                                 \
    X(OVERWRITTEN, "Overwritten")                                                                  \
    X(RESOLVED, "Resolved")                                                                        \
    X(RESTART_FAILED, "RestartFailed")                                                             \
    /* Failed, Indeterminate */                                                                    \
    X(DELIVERY_FAILED, "DeliveryFailed")                                                           \
    X(UNBLOCK_FAILED, "UnblockFailed")                                                             \
    X(DRAIN_FAILED, "DrainFailed")                                                                 \
    X(DRAIN_TIMEOUT, "DrainTimeout")                                                               \
    X(DRAIN_OVERRIDDEN, "DrainOverridden")                                                         \
    X(BROKER_REFUSED, "BrokerRefused")                                                             \
    X(READ_BACK_DIFFERS, "ReadBackDiffers")                                                        \
    X(INTENT_EXPIRED, "IntentExpired")                                                             \
    /* Errors that belong to no resource */                                                        \
    X(USAGE, "Usage")                                                                              \
    X(INVALID_CONFIG, "InvalidConfig")                                                             \
    X(SOURCE_FAILED, "SourceFailed")                                                               \
    X(SOURCE_CHANGED, "SourceChanged")                                                             \
    X(LEDGER_MISSING, "LedgerMissing")                                                             \
    X(LEDGER_REWOUND, "LedgerRewound")                                                             \
    X(LEDGER_DAMAGED, "LedgerDamaged")                                                             \
    X(LEDGER_FAILED, "LedgerFailed")                                                               \
    X(HOOK_FAILED, "HookFailed")                                                                   \
    X(NOTIFY_FAILED, "NotifyFailed")                                                               \
    X(FORGE_FAILED, "ForgeFailed")                                                                 \
    X(TIMED_OUT, "TimedOut")                                                                       \
    X(IO_FAILED, "IoFailed")

typedef enum {
    OC_REASON_NONE,
#define OC_REASON_ENUM(id, name) OC_REASON_##id,
    OC_REASONS(OC_REASON_ENUM)
#undef OC_REASON_ENUM
        OC_REASON_COUNT
} oc_reason;

const char *oc_reason_name(oc_reason reason); /* NULL for OC_REASON_NONE. */
bool oc_reason_parse(oc_reason *out, const char *name);
