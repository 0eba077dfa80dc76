/* What a catch-up takes from its survey. */
#pragma once

#include "census.h"
#include "offsetctl/kinds.h"

oc_census *oc_survey_census(oc_survey *survey);
oc_broker *oc_survey_broker(const oc_survey *survey);
