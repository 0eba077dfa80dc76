#include "offsetctl/report.h"

const oc_words_part oc_recovery_words = {"delivers", "delivered", "would deliver", NULL};
