/* Where a move stands in its log. */
#include "parts.h"

oc_move oc_move_from(const oc_log_range *log, const oc_group *group) {
    oc_offset commit = oc_commit_of(group->commits, log->partition);
    oc_move move = {.partition = log->partition,
                    .before = commit.offset,
                    .before_data = commit.data,
                    .target = commit.offset,
                    .earliest = log->earliest,
                    .latest = log->latest,
                    .high_watermark = log->high_watermark > log->latest ? log->high_watermark : 0};
    if (group->type == OC_GROUP_SHARE && commit.offset != OC_NO_OFFSET)
        oc_share_locate(&move, group);
    return move;
}

/* A consumer that reads uncommitted records may rightly be there. */
static bool is_past_stable_end(const oc_move *move) {
    return move->before > move->latest && move->before <= oc_move_end(move);
}

/* Going to the end neither skips an open transaction, nor takes such a consumer back. */
int64_t oc_move_stable_end(const oc_move *move) {
    return is_past_stable_end(move) ? move->before : move->latest;
}

int64_t oc_move_before_end(const oc_move *move, int64_t distance) {
    int64_t end = is_past_stable_end(move) ? oc_move_end(move) : move->latest;
    return OC_MAX(OC_MIN(end - distance, oc_move_stable_end(move)), move->earliest);
}

/* A log that is cut fast would otherwise block `earliest` every time. */
void oc_move_follow_start(oc_move *move, int64_t start) {
    move->target = move->earliest = start;
    move->latest = OC_MAX(move->latest, start);
    move->target_data = NULL;
    move->record_time = 0;
}
