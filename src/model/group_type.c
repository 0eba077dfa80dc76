#include <strings.h>

#include "offsetctl/model.h"

static const char *const names[] = {[OC_GROUP_CLASSIC] = "classic",
                                    [OC_GROUP_CONSUMER] = "consumer",
                                    [OC_GROUP_STREAMS] = "streams",
                                    [OC_GROUP_SHARE] = "share"};

const char *oc_group_type_name(oc_group_type type) {
    return names[type];
}

oc_group_type oc_group_type_named(const char *name) {
    for (oc_group_type type = OC_GROUP_CLASSIC; type < OC_COUNT(names); type++)
        if (name != NULL && strcasecmp(name, names[type]) == 0)
            return type;
    return OC_GROUP_UNTYPED;
}
