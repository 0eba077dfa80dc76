#include "offsetctl/base/metrics.h"

#include <math.h>
#include <string.h>

#include "offsetctl/base/text.h"

static const double bounds[OC_HISTOGRAM_BUCKETS] = {0.005, 0.01, 0.025, 0.05, 0.1, 0.25,
                                                    0.5,   1,    2.5,   5,    15,  60};

static void declare(oc_metrics *metrics, const char *name, const char *type, const char *help) {
    metrics->name = name;
    fprintf(metrics->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void oc_metrics_gauge(oc_metrics *metrics, const char *name, const char *help) {
    declare(metrics, name, "gauge", help);
}

void oc_metrics_counter(oc_metrics *metrics, const char *name, const char *help) {
    declare(metrics, name, "counter", help);
}

void oc_metrics_histogram(oc_metrics *metrics, const char *name, const char *help) {
    declare(metrics, name, "histogram", help);
}

/* One byte that is not UTF-8 fails a whole scrape, and so do two series with the same labels. So
 * such bytes, and control characters, are spelt \xNN, which keeps different names apart. */
static void put_label_value(FILE *out, const char *text) {
    for (size_t left = strlen(text), len; left > 0; text += len, left -= len) {
        uint32_t character = 0;
        len = oc_utf8_next(&character, text, left);
        if (len > 0 && character == '\n') {
            fputs("\\n", out);
        } else if (len == 0 || character < ' ' || character == 0x7f) {
            fprintf(out, "\\\\x%02x", (unsigned char)*text);
            len = 1;
        } else {
            if (character == '"' || character == '\\')
                fputc('\\', out);
            fwrite(text, 1, len, out);
        }
    }
}

static void put_value(FILE *out, double value) {
    if (isnan(value))
        fputs(" NaN\n", out);
    else if (isinf(value))
        fputs(value > 0 ? " +Inf\n" : " -Inf\n", out);
    else
        fprintf(out, value == floor(value) ? " %.0f\n" : " %.15g\n", value);
}

static void put_sample(oc_metrics *metrics, const char *suffix, double value,
                       const char *const *labels, const char *bound) {
    FILE *out = metrics->out;
    char separator = '{';
    fprintf(out, "%s%s", metrics->name, suffix);
    for (; labels != NULL && labels[0] != NULL; labels += 2, separator = ',') {
        fprintf(out, "%c%s=\"", separator, labels[0]);
        put_label_value(out, labels[1] != NULL ? labels[1] : "");
        fputc('"', out);
    }
    if (bound != NULL)
        fprintf(out, "%cle=\"%s\"", separator, bound);
    if (bound != NULL || separator == ',')
        fputc('}', out);
    put_value(out, value);
}

void oc_metrics_sample(oc_metrics *metrics, double value, const char *const *labels) {
    put_sample(metrics, "", value, labels, NULL);
}

void oc_histogram_observe(oc_histogram *histogram, double seconds) {
    for (size_t i = 0; i < OC_COUNT(bounds); i++)
        histogram->up_to[i] += seconds <= bounds[i];
    histogram->count++;
    histogram->sum += seconds;
}

void oc_metrics_buckets(oc_metrics *metrics, const oc_histogram *histogram,
                        const char *const *labels) {
    for (size_t i = 0; i < OC_COUNT(bounds); i++) {
        char bound[16];
        snprintf(bound, sizeof bound, "%g", bounds[i]);
        put_sample(metrics, "_bucket", histogram->up_to[i], labels, bound);
    }
    put_sample(metrics, "_bucket", histogram->count, labels, "+Inf");
    put_sample(metrics, "_sum", histogram->sum, labels, NULL);
    put_sample(metrics, "_count", histogram->count, labels, NULL);
}
