/* The rights that a DeadLetterRecovery needs. */
#include "offsetctl/kinds.h"
#include "planning.h"

void oc_recovery_add_needs(oc_needs *needs) {
    if (!oc_needs_are_on(needs, NULL))
        return;
    const oc_recovery_spec *spec = oc_recovery_spec_of(needs->manifest);
    const char *topic = oc_dead_letter_topic(needs->manifest, needs->arena);
    oc_need_group(needs, needs->manifest->group.name, false, (oc_texts){0});
    oc_need_right(needs, OC_RIGHT_READ, NULL, topic);
    oc_need_right(needs, OC_RIGHT_COMMIT, spec->recovery_group, topic);
    if (spec->deliver == OC_DELIVER_TOPIC)
        oc_need_with_settings(needs, OC_RIGHT_WRITE, spec->to.name);
}
