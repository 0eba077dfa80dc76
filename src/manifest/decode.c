#include <iconv.h>

#include "node.h"

int oc_text_decode(oc_bytes *out, oc_bytes saved, oc_arena *arena, oc_error *err) {
    if (!oc_starts_with(saved.data, "\xff\xfe") && !oc_starts_with(saved.data, "\xfe\xff")) {
        size_t mark = oc_starts_with(saved.data, "\xef\xbb\xbf") ? 3 : 0;
        *out = (oc_bytes){saved.data + mark, saved.len - mark};
        return 0;
    }
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return oc_fail(err, OC_REASON_IO_FAILED, "this system cannot read UTF-16: save as UTF-8");
    size_t room = saved.len / 2 * 3;
    char *text = oc_alloc(arena, room + 1, 1), *to = text, *from = (char *)saved.data;
    size_t result = iconv(converter, &from, &saved.len, &to, &room);
    iconv_close(converter);
    *out = (oc_bytes){text, (size_t)(to - text)};
    if (result == (size_t)-1)
        return oc_fail(err, OC_REASON_IO_FAILED, "the file is not valid UTF-16: save it as UTF-8");
    return 0;
}
