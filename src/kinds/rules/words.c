#include "offsetctl/report.h"

const oc_words_part oc_rules_words = {"replays", "replayed", "would replay", NULL};
