/* The flags by which kafka-consumer-groups and mqadmin say where to move a group. */
#pragma once

#include "cli.h"

/* Times come out absolute, counted from `now`. For --from-file, only the kind and name are set. */
int oc_target_from_flags(oc_target *out, const oc_cli *cli, oc_time now, oc_error *err);
