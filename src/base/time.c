/* By hand, because strptime() takes 30 February and a two-digit year, and refuses fractions. */
#include "offsetctl/base/time.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "offsetctl/base/text.h"

#define EXAMPLE "2026-12-24T09:00:00Z"
#define YEAR_1973 INT64_C(100000000000)
#define YEAR_10000 INT64_C(253402300800000)

static bool take_number(int *out, const char **at, int digits) {
    *out = 0;
    for (int i = 0; i < digits; i++, ++*at) {
        if (!isdigit((unsigned char)**at))
            return false;
        *out = *out * 10 + (**at - '0');
    }
    return true;
}

static bool take_one_of(const char **at, const char *characters) {
    if (**at == '\0' || strchr(characters, **at) == NULL)
        return false;
    ++*at;
    return true;
}

/* Rounds up: a record in the millisecond before is not "at or after" the time. */
static bool take_fraction(int *millis, const char **at) {
    *millis = 0;
    if (!take_one_of(at, ".,"))
        return true;
    size_t digits = strspn(*at, "0123456789");
    for (size_t i = 0; i < 3; i++)
        *millis = *millis * 10 + (i < digits ? (*at)[i] - '0' : 0);
    *millis += digits > 3 && strspn(*at + 3, "0") < digits - 3;
    *at += digits;
    return digits > 0;
}

static bool take_date(struct tm *tm, const char **at) {
    return take_number(&tm->tm_year, at, 4) && take_one_of(at, "-") &&
           take_number(&tm->tm_mon, at, 2) && take_one_of(at, "-") &&
           take_number(&tm->tm_mday, at, 2);
}

static bool take_time_of_day(struct tm *tm, int *millis, const char **at) {
    if (!take_one_of(at, "Tt ") || !take_number(&tm->tm_hour, at, 2) || !take_one_of(at, ":") ||
        !take_number(&tm->tm_min, at, 2))
        return false;
    return !take_one_of(at, ":") || (take_number(&tm->tm_sec, at, 2) && take_fraction(millis, at));
}

static bool parse_zone(oc_duration *offset, const char *at) {
    at += *at == ' ';
    *offset = 0;
    if (strcasecmp(at, "Z") == 0 || strcasecmp(at, "UTC") == 0)
        return true;
    int sign = *at == '-' ? -1 : 1, hours = 0, minutes = 0;
    if (!take_one_of(&at, "+-") || !take_number(&hours, &at, 2))
        return false;
    if ((take_one_of(&at, ":") || *at != '\0') && !take_number(&minutes, &at, 2))
        return false;
    *offset = sign * (hours * OC_HOUR + minutes * OC_MINUTE);
    return *at == '\0' && hours <= 23 && minutes <= 59;
}

/* timegm() carries 30 February over into March, which is how we notice it. */
static bool to_epoch(oc_time *out, struct tm given) {
    given.tm_year -= 1900;
    given.tm_mon -= 1;
    struct tm real = given;
    *out = (oc_time)timegm(&real) * OC_SECOND;
    return real.tm_mon == given.tm_mon && real.tm_mday == given.tm_mday &&
           real.tm_hour == given.tm_hour && real.tm_min == given.tm_min &&
           real.tm_sec == given.tm_sec;
}

/* As milliseconds, 202612240900 would be in 1976 and replay everything, and 20261224090000 in 2612
 * and skip everything. */
static bool looks_like_a_date(const char *digits) {
    return oc_starts_with(digits, "20") && (strlen(digits) == 12 || strlen(digits) == 14);
}

static int from_epoch_millis(oc_time *out, int64_t number, const char *text, oc_error *err) {
    if (looks_like_a_date(text))
        return oc_fail(err, OC_REASON_USAGE, "%s looks like a date: write it like " EXAMPLE, text);
    if (number < YEAR_1973 / OC_SECOND)
        return oc_fail(err, OC_REASON_USAGE, "\"%s\" is not a time: write it like " EXAMPLE, text);
    if (number >= YEAR_10000)
        return oc_fail(err, OC_REASON_USAGE, "%s is too large for epoch milliseconds", text);
    if (number < YEAR_1973)
        return oc_fail(err, OC_REASON_USAGE,
                       "%s is too small for epoch milliseconds; if it is in seconds, write %s000, "
                       "or write a time like " EXAMPLE,
                       text, text);
    *out = number;
    return 0;
}

int oc_time_parse(oc_time *out, const char *text, oc_error *err) {
    int64_t number = 0;
    if (oc_parse_int(&number, text))
        return from_epoch_millis(out, number, text, err);
    struct tm tm = {0};
    int millis = 0;
    const char *at = text;
    bool has_date = take_date(&tm, &at);
    if (has_date && *at == '\0')
        return oc_fail(err, OC_REASON_USAGE,
                       "\"%s\" has no time of day and no time zone: write %sT00:00:00Z for "
                       "midnight UTC",
                       text, text);
    if (!has_date || !take_time_of_day(&tm, &millis, &at))
        return oc_fail(err, OC_REASON_USAGE, "\"%s\" is not a time: write it like " EXAMPLE, text);
    if (*at == '\0')
        return oc_fail(err, OC_REASON_USAGE,
                       "\"%s\" has no time zone: write %sZ for UTC, or add an offset like +05:30",
                       text, text);
    oc_duration offset = 0;
    if (!parse_zone(&offset, at))
        return oc_fail(err, OC_REASON_USAGE,
                       "\"%s\" has no usable time zone: write Z for UTC, or an offset like +05:30",
                       text);
    if (!to_epoch(out, tm))
        return oc_fail(err, OC_REASON_USAGE, "\"%s\" is not a date and time that exists", text);
    *out += millis - offset;
    if (*out < 0 || *out >= YEAR_10000)
        return oc_fail(err, OC_REASON_USAGE, "\"%s\" is outside the years 1970 to 9999", text);
    return 0;
}

static char *put_number(char *to, int number, int digits, char after) {
    unsigned rest = (unsigned)number;
    for (int i = digits - 1; i >= 0; i--, rest /= 10)
        to[i] = (char)('0' + rest % 10);
    to[digits] = after;
    return to + digits + 1;
}

/* The last one is kept, because gmtime_r() takes a lock that all threads share. */
static const struct tm *date_of(int64_t day) {
    static _Thread_local int64_t last_day = -1;
    static _Thread_local struct tm date;
    if (day != last_day)
        gmtime_r(&(time_t){day * (OC_DAY / OC_SECOND)}, &date);
    last_day = day;
    return &date;
}

/* A plan has a time for each partition, and strftime() would take longer than the rest of it. */
char *oc_append_time(char *to, oc_time time) {
    time = OC_MIN(OC_MAX(time, 0), YEAR_10000 - 1);
    const struct tm *date = date_of(time / OC_DAY);
    int seconds = (int)(time % OC_DAY / OC_SECOND), millis = (int)(time % OC_SECOND);
    char *at = put_number(to, date->tm_year + 1900, 4, '-');
    at = put_number(at, date->tm_mon + 1, 2, '-');
    at = put_number(at, date->tm_mday, 2, 'T');
    at = put_number(at, seconds / 3600, 2, ':');
    at = put_number(at, seconds / 60 % 60, 2, ':');
    at = put_number(at, seconds % 60, 2, millis > 0 ? '.' : 'Z');
    return millis > 0 ? put_number(at, millis, 3, 'Z') : at;
}

const char *oc_time_text(oc_arena *arena, oc_time time) {
    char *text = oc_alloc(arena, OC_TIME_ROOM, 1);
    oc_append_time(text, time);
    return text;
}
