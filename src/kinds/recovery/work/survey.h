/* This is what a catch-up takes from its survey. */
#pragma once

#include "index.h"
#include "work.h"

oc_letter_index *oc_survey_index(oc_survey *survey);
oc_broker *oc_survey_broker(const oc_survey *survey);
