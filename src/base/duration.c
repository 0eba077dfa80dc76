#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "offsetctl/base/text.h"
#include "offsetctl/base/time.h"

#define LONGEST (36500 * OC_DAY)

typedef struct {
    const char *suffix;
    oc_duration size;
} unit;

/* Largest first, and ended by an empty row. A capital M alone could be a month, so it is left out.
 */
static const unit short_units[] = {{"w", 7 * OC_DAY}, {"W", 7 * OC_DAY}, {"d", OC_DAY},
                                   {"D", OC_DAY},     {"h", OC_HOUR},    {"H", OC_HOUR},
                                   {"m", OC_MINUTE},  {"s", OC_SECOND},  {"S", OC_SECOND},
                                   {"ms", 1},         {NULL, 0}};
static const unit iso_date_units[] = {{"W", 7 * OC_DAY}, {"D", OC_DAY}, {NULL, 0}};
static const unit iso_time_units[] = {
    {"H", OC_HOUR}, {"M", OC_MINUTE}, {"S", OC_SECOND}, {NULL, 0}};
static const unit printed_units[] = {
    {"d", OC_DAY}, {"h", OC_HOUR}, {"m", OC_MINUTE}, {"s", OC_SECOND}, {"ms", 1}};

/* Adds up parts like "1d 12h", whose units must get smaller. `text` may be empty. */
static bool add_parts(double *total, const char *text, const unit *units) {
    for (oc_duration last = INT64_MAX; *text != '\0'; text += strspn(text, " ")) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0)
            return false;
        if (text[digits] == '.' && isdigit((unsigned char)text[digits + 1]))
            digits += 1 + strspn(text + digits + 1, "0123456789");
        const char *suffix = text + digits + strspn(text + digits, " ");
        size_t len = strcspn(suffix, "0123456789 ");
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it does not see the empty last row.
        while (units->suffix != NULL &&
               (strlen(units->suffix) != len || strncmp(units->suffix, suffix, len) != 0))
            units++;
        if (units->suffix == NULL || units->size >= last)
            return false;
        last = units->size;
        *total += strtod(text, NULL) * (double)units->size;
        text = suffix + len;
    }
    return true;
}

static bool add_iso(double *total, const char *text) {
    char upper[64];
    size_t len = strlen(text);
    if (len == 0 || len >= sizeof upper)
        return false;
    for (size_t i = 0; i <= len; i++)
        upper[i] = (char)toupper((unsigned char)text[i]);
    char *clock_part = strchr(upper, 'T');
    if (clock_part == NULL)
        return add_parts(total, upper, iso_date_units);
    *clock_part++ = '\0';
    return *clock_part != '\0' && add_parts(total, upper, iso_date_units) &&
           add_parts(total, clock_part, iso_time_units);
}

int oc_duration_parse(oc_duration *out, const char *text, oc_error *err) {
    double total = 0;
    bool valid = toupper((unsigned char)*text) == 'P'
                     ? add_iso(&total, text + 1)
                     : strcmp(text, "0") == 0 || (*text && add_parts(&total, text, short_units));
    if (!valid)
        return oc_fail(err, OC_REASON_USAGE,
                       "\"%s\" is not a duration: write a number and a unit (ms, s, m, h, d, w), "
                       "like 90m, 1d12h or PT2H",
                       text);
    if (total > (double)LONGEST)
        return oc_fail(err, OC_REASON_USAGE, "\"%s\" is longer than 100 years", text);
    *out = llround(total);
    return 0;
}

static const char *print_units(oc_arena *arena, oc_duration duration, size_t most) {
    const char *text = "";
    for (size_t i = 0; i < OC_COUNT(printed_units) && most > 0 && duration > 0; i++) {
        int64_t count = duration / printed_units[i].size;
        duration %= printed_units[i].size;
        if (count > 0)
            text = oc_format(arena, "%s%" PRId64 "%s", text, count, printed_units[i].suffix);
        most -= *text != '\0';
    }
    return *text != '\0' ? text : "0s";
}

const char *oc_duration_text(oc_arena *arena, oc_duration duration) {
    return print_units(arena, duration, OC_COUNT(printed_units));
}

const char *oc_duration_rough(oc_arena *arena, oc_duration duration) {
    return print_units(arena, duration < OC_SECOND ? duration : duration - duration % OC_SECOND, 2);
}
