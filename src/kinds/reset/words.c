#include "offsetctl/kinds/reset.h"
#include "offsetctl/report.h"

static void draft_rollback(oc_manifest *request, const oc_status *status, bool clamp) {
    request->group.name = status->group;
    ((oc_reset_spec *)request->spec)->to =
        (oc_target){.kind = OC_TARGET_BEFORE, .name = status->name, .clamp = clamp};
}

const oc_words_part oc_reset_words = {"replays", "replayed", "would replay", draft_rollback};
