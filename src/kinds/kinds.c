/* Every kind of resource, in the order that reports list them. Each part is in the kind's folder.
 */
#include "offsetctl/kinds.h"

#include "offsetctl/report.h"

extern const oc_spec_part oc_reset_spec_part, oc_rules_spec_part, oc_recovery_spec_part,
    oc_connector_spec_part;
extern const oc_words_part oc_reset_words, oc_rules_words, oc_recovery_words, oc_connector_words;
extern const oc_planner oc_reset_planner, oc_rules_planner, oc_recovery_planner,
    oc_connector_planner;
extern const struct oc_shape oc_reset_own_shape, oc_rules_own_shape, oc_recovery_own_shape;
extern const oc_worker oc_reset_worker, oc_recovery_worker, oc_connector_worker;
void oc_reset_add_needs(oc_needs *), oc_rules_add_needs(oc_needs *),
    oc_recovery_add_needs(oc_needs *);

static const oc_kind rows[] = {
    {.name = "OffsetReset",
     .ledger_folder = "resets/",
     .ledger_format = 1,
     .keeps_errors = true,
     .own_shape = &oc_reset_own_shape,
     .spec = &oc_reset_spec_part,
     .words = &oc_reset_words,
     .once = true,
     .planner = &oc_reset_planner,
     .worker = &oc_reset_worker,
     .add_needs = oc_reset_add_needs},
    {.name = "ConsumerGroup",
     .ledger_folder = "groups/",
     .ledger_format = 1,
     .keeps_rewinds = true,
     .own_shape = &oc_rules_own_shape,
     .spec = &oc_rules_spec_part,
     .words = &oc_rules_words,
     .planner = &oc_rules_planner,
     .add_needs = oc_rules_add_needs},
    {.name = "DeadLetterRecovery",
     .ledger_folder = "recoveries/",
     .ledger_format = 1,
     .own_shape = &oc_recovery_own_shape,
     .spec = &oc_recovery_spec_part,
     .words = &oc_recovery_words,
     .once = true,
     .delivers = true,
     .planner = &oc_recovery_planner,
     .worker = &oc_recovery_worker,
     .add_needs = oc_recovery_add_needs},
    {.name = "ConnectorReset",
     .ledger_folder = "connectors/",
     .ledger_format = 2,
     .subject = "connector",
     .changes_key = "connectorOffsets",
     .spec = &oc_connector_spec_part,
     .words = &oc_connector_words,
     .once = true,
     .planner = &oc_connector_planner,
     .worker = &oc_connector_worker},
};

const oc_kind_table oc_all_kinds = {rows, OC_COUNT(rows), 0};
