#include "offsetctl/report.h"
#include "spec.h"

static void draft_rollback(oc_manifest *request, const oc_status *status, bool clamp) {
    (void)clamp;
    if (request->drain.hook.name == NULL)
        request->drain.hook.name = status->hook;
    ((oc_connector_spec *)request->spec)->before.name = status->name;
}

const oc_words_part oc_connector_words = {"replays", "replayed", "would replay", draft_rollback};
