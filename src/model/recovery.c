#include "offsetctl/recovery.h"

#include <inttypes.h>

int oc_by_place(const void *a, const void *b) {
    const oc_offset *left = a, *right = b;
    int order = oc_by_partition(a, b);
    return order != 0 ? order : (left->offset > right->offset) - (left->offset < right->offset);
}

const char *oc_place_text(oc_arena *arena, oc_offset place) {
    return oc_format(arena, "%s partition %s offset %" PRId64, place.partition.topic,
                     oc_partition_label(arena, place.partition), place.offset);
}

bool oc_recovery_has_failed(oc_reason reason) {
    return reason == OC_REASON_DELIVERY_FAILED || reason == OC_REASON_UNBLOCK_FAILED ||
           reason == OC_REASON_BROKER_REFUSED;
}
