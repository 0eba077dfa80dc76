/* What differs for a share group. It has a start offset in place of a commit, and may have
 * acknowledged records beyond it, which any write to the partition forgets. */
#include "parts.h"

/* The log's end is read after the lag, so records that came in between count as acknowledged. That
 * is why `acknowledged` only ever raises a figure, and never lowers what is skipped. */
void oc_share_locate(oc_move *move, const oc_group *group) {
    int64_t lag = oc_offsets_find(group->lags, move->partition);
    int64_t unread = oc_move_end(move) - OC_MAX(move->before, move->earliest);
    if (lag == OC_NO_OFFSET || unread <= lag)
        return;
    if (lag > 0) {
        move->acknowledged = unread - lag;
        return;
    }
    /* With nothing open the group stands at the end, however far its start offset trails. */
    move->start_trails = oc_move_end(move) - move->before;
    move->before = move->target = oc_move_end(move);
}

bool oc_share_is_left_alone(const oc_move *move) {
    return move->acknowledged > 0 && move->target == move->before &&
           (move->notes & OC_MOVE_LEFT_IN_PLACE) != 0;
}

bool oc_share_would_not_show(const oc_move *move) {
    if (move->start_trails > 0)
        return move->target == move->before - move->start_trails;
    return move->acknowledged > 0 && move->target == move->before && !oc_share_is_left_alone(move);
}

bool oc_share_has_new_records(oc_moves moves, const oc_group *later) {
    return OC_ANY(move, moves,
                  move->start_trails > 0 && oc_offsets_find(later->lags, move->partition) != 0);
}

const char *oc_share_describe(oc_status *status, oc_arena *arena) {
    static const char warning[] =
        "this is a share group, and a write forgets its acknowledgements and delivery counts";
    int64_t acknowledged = 0;
    OC_EACH (move, status->moves) {
        acknowledged += oc_share_is_left_alone(move) ? 0 : move->acknowledged;
        status->at_most |= move->acknowledged > 0;
    }
    if (acknowledged == 0)
        return warning;
    return oc_format(arena,
                     "%s. It has acknowledged up to %s beyond its start offsets, which a rollback "
                     "would deliver again",
                     warning, oc_plural(arena, acknowledged, "record"));
}
