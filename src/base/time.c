/* By hand, because strptime() takes 30 February and a two-digit year, and refuses fractions. */
#include "offsetctl/base/time.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "offsetctl/base/text.h"

#define EXAMPLE "2026-12-24T09:00:00Z"
#define YEAR_1973 INT64_C(100000000000)
#define YEAR_10000 INT64_C(253402300800000)
#define LEAP_DAYS_BEFORE_2370 (2369 / 4 - 2369 / 100 + 2369 / 400)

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

/* The days from 1970 to the first of a month, of which January is 1. The calendar is done by hand
 * too: timegm() and gmtime_r() take a lock, and a large reset has a time for each partition. */
static int64_t days_before(int year, int month) {
    static const int in_year[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    /* Leap years repeat every 400 years, so this keeps the year 0 from going negative. */
    int last = year + 400 - (month <= 2);
    int leap_days = last / 4 - last / 100 + last / 400 - LEAP_DAYS_BEFORE_2370;
    return (int64_t)(year - 1970) * 365 + leap_days + in_year[month - 1];
}

/* The year and the month in `given` are as they are written. */
static bool to_epoch(oc_time *out, struct tm given) {
    if (given.tm_mon < 1 || given.tm_mon > 12 || given.tm_mday < 1)
        return false;
    int64_t day = days_before(given.tm_year, given.tm_mon) + given.tm_mday - 1;
    *out =
        (day * 24 + given.tm_hour) * OC_HOUR + given.tm_min * OC_MINUTE + given.tm_sec * OC_SECOND;
    return day < days_before(given.tm_year, given.tm_mon + 1) && given.tm_hour <= 23 &&
           given.tm_min <= 59 && given.tm_sec <= 59;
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

static void put_number(char *at, int digits, int64_t number) {
    for (; digits > 0; number /= 10)
        at[--digits] = (char)('0' + number % 10);
}

const char *oc_time_text(oc_arena *arena, oc_time time) {
    time = OC_MIN(OC_MAX(time, 0), YEAR_10000 - 1);
    int64_t day = time / (24 * OC_HOUR);
    int year = 1970 + (int)(day / 365), month = 12;
    while (days_before(year, 1) > day)
        year--;
    while (days_before(year, month) > day)
        month--;
    char text[] = "YYYY-MM-DDThh:mm:ss.mmmZ";
    put_number(text, 4, year);
    put_number(text + 5, 2, month);
    put_number(text + 8, 2, day - days_before(year, month) + 1);
    put_number(text + 11, 2, time / OC_HOUR % 24);
    put_number(text + 14, 2, time / OC_MINUTE % 60);
    put_number(text + 17, 2, time / OC_SECOND % 60);
    put_number(text + 20, 3, time % OC_SECOND);
    if (time % OC_SECOND == 0)
        memcpy(text + 19, "Z", 2);
    return oc_text_copy(arena, text);
}
