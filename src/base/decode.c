#include <iconv.h>
#include <string.h>

#include "offsetctl/base/text.h"

static bool has_mark(oc_bytes saved, const char *mark) {
    return saved.len >= strlen(mark) && memcmp(saved.data, mark, strlen(mark)) == 0;
}

int oc_text_decode(oc_bytes *out, oc_bytes saved, oc_arena *arena, oc_error *err) {
    if (!has_mark(saved, "\xff\xfe") && !has_mark(saved, "\xfe\xff")) {
        size_t mark = has_mark(saved, "\xef\xbb\xbf") ? 3 : 0;
        *out = mark > 0 ? (oc_bytes){saved.data + mark, saved.len - mark} : saved;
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
