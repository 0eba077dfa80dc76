#include "offsetctl/base/print.h"

#include "offsetctl/base/text.h"
#include "offsetctl/base/thread.h"

/* The items that a thread takes at a time. It bounds the text that waits in memory. */
enum { SHARE = 50 };

typedef struct {
    FILE *out;
    oc_print_item *print;
    const void *list;
    size_t from, end;
} share;

static void print_share(void *item, oc_arena *unused) {
    (void)unused;
    const share *own = item;
    for (size_t i = own->from; i < own->end; i++)
        own->print(own->out, i, own->list);
}

void oc_print_each(FILE *out, size_t count, oc_print_item *print, const void *list) {
    oc_arena *scratch = oc_arena_new();
    oc_capture later;
    oc_capture_begin(&later);
    size_t done = 0;
    for (; count - done > SHARE; done = OC_MIN(done + SHARE + SHARE, count)) {
        share shares[] = {
            {out, print, list, done, done + SHARE},
            {later.stream, print, list, done + SHARE, OC_MIN(done + SHARE + SHARE, count)}};
        oc_parallel(print_share, shares, OC_COUNT(shares), sizeof *shares, scratch);
        OC_ASSERT(fflush(later.stream) == 0 && !ferror(later.stream));
        fwrite(later.data, 1, later.len, out);
        fseek(later.stream, 0, SEEK_SET);
    }
    print_share(&(share){out, print, list, done, count}, scratch);
    oc_capture_end(&later, scratch);
    oc_arena_free(scratch);
}
