#pragma once

#include "offsetctl/plan.h"

/* Whether the group is as it was before a write that the broker took only in part. */
bool oc_write_was_put_back(const oc_plan_item *item, const oc_write_facts *facts);
