/* These functions write Prometheus's text format. Declare a metric, and write all of its samples
 * before you declare the next. */
#pragma once

#include <stdio.h>

#define OC_METRICS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Start with {.out = stream}. */
typedef struct {
    FILE *out;
    const char *name; /* Of the metric that was declared last. */
} oc_metrics;

/* `name` and `help` are our own literals. A counter's name ends with _total. */
void oc_metrics_gauge(oc_metrics *metrics, const char *name, const char *help);
void oc_metrics_counter(oc_metrics *metrics, const char *name, const char *help);

/* oc_metrics_sample(&metrics, 3, OC_LABELS("group", group, "topic", topic)), or NULL for no labels.
 * A value may be any bytes; NULL is written as "". */
#define OC_LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
void oc_metrics_sample(oc_metrics *metrics, double value, const char *const *labels);

/* Seconds, in fixed buckets from 5 ms to a minute. All zeros is empty. */
enum { OC_HISTOGRAM_BUCKETS = 12 };
typedef struct {
    double up_to[OC_HISTOGRAM_BUCKETS];
    double count, sum;
} oc_histogram;
void oc_histogram_observe(oc_histogram *histogram, double seconds);
void oc_metrics_histogram(oc_metrics *metrics, const char *name, const char *help);
void oc_metrics_buckets(oc_metrics *metrics, const oc_histogram *histogram,
                        const char *const *labels);
