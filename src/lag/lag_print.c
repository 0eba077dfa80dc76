/* A lag report for people: a line for each group, then each group's advice and partitions. */
#include <math.h>
#include <string.h>

#include "offsetctl/base/markdown.h"
#include "offsetctl/base/print.h"
#include "offsetctl/lag.h"

enum { CHART_WIDTH = 20, PROSE_WIDTH = 96, JSON_INDENT_DEPTH = 4 };

// clang-format off
#define FIGURE_COLUMNS                                                                             \
    {"Lag", OC_COLUMN_NUMBER}, {"Time lag", OC_COLUMN_NUMBER}, {"Last read", OC_COLUMN_NUMBER},    \
    {"In/s", OC_COLUMN_NUMBER}, {"Out/s", OC_COLUMN_NUMBER}, {"Catch-up", OC_COLUMN_NUMBER}
// clang-format on

static const oc_column group_columns[] = {
    {"Group", OC_COLUMN_TEXT},     {"Cluster", OC_COLUMN_TEXT},   {"Verdict", OC_COLUMN_WORD},
    {"State", OC_COLUMN_WORD},     {"Members", OC_COLUMN_NUMBER}, FIGURE_COLUMNS,
    {"Retries", OC_COLUMN_NUMBER}, {"Trend", OC_COLUMN_WORD}};

static const oc_column partition_columns[] = {
    {"Topic", OC_COLUMN_TEXT},    {"Partition", OC_COLUMN_TEXT}, {"Verdict", OC_COLUMN_WORD},
    {"Commit", OC_COLUMN_NUMBER}, {"End", OC_COLUMN_NUMBER},     FIGURE_COLUMNS,
    {"Member", OC_COLUMN_TEXT},   {"Note", OC_COLUMN_TEXT}};

static oc_colour colour_of(oc_verdict verdict) {
    if (verdict <= OC_VERDICT_STALLED)
        return OC_RED;
    if (oc_verdict_is_bad(verdict))
        return OC_YELLOW;
    return verdict == OC_VERDICT_HEALTHY ? OC_GREEN : OC_PLAIN;
}

static void add_verdict(oc_table *table, oc_verdict verdict) {
    oc_table_add_coloured(table, oc_verdict_name(verdict), colour_of(verdict));
}

static void add_count(oc_table *table, int64_t count) {
    oc_table_add(table, count >= 0 ? oc_thousands(table->arena, count) : "-");
}

static const char *span(oc_arena *arena, oc_duration duration) {
    return duration < OC_SECOND ? "<1s" : oc_duration_rough(arena, duration - duration % OC_SECOND);
}

static void add_figures(oc_table *table, const oc_figures *figures, oc_time now) {
    oc_arena *arena = table->arena;
    oc_time last = figures->last_consumed_at;
    bool is_dated = figures->lag > 0 && figures->time_lag != OC_UNSET;
    add_count(table, figures->lag);
    oc_table_add(table, is_dated ? span(arena, figures->time_lag) : NULL);
    oc_table_add(table, last > 0 ? oc_format(arena, "%s ago", span(arena, now - last)) : NULL);
    oc_table_add(table,
                 isnan(figures->produce_rate) ? NULL : oc_rate_text(arena, figures->produce_rate));
    oc_table_add(table,
                 isnan(figures->consume_rate) ? NULL : oc_rate_text(arena, figures->consume_rate));
    oc_table_add(table, figures->catch_up > 0 ? span(arena, figures->catch_up) : NULL);
}

/* The last window's samples, each bar the highest of its share of them. */
static const char *sparkline(oc_arena *arena, oc_chart chart) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    if (chart.len < 2)
        return NULL;
    size_t len = OC_MIN(chart.len, (size_t)OC_WINDOW_STEPS + 1);
    size_t width = OC_MIN(len, (size_t)CHART_WIDTH);
    int64_t heights[CHART_WIDTH] = {0}, peak = 1;
    for (size_t i = 0; i < len; i++) {
        int64_t lag = chart.items[chart.len - len + i].lag, *height = &heights[i * width / len];
        *height = OC_MAX(*height, lag);
        peak = OC_MAX(peak, lag);
    }
    const char *text = "";
    for (size_t i = 0; i < width; i++)
        text = oc_format(arena, "%s%s", text, bars[lround(7 * (double)heights[i] / (double)peak)]);
    return text;
}

/* The two usual types go without saying. */
static const char *state_text(const oc_group *group, oc_arena *arena) {
    return group->type == OC_GROUP_STREAMS || group->type == OC_GROUP_SHARE
               ? oc_format(arena, "%s (%s)", group->state, oc_group_type_name(group->type))
               : group->state;
}

static void add_group(oc_table *table, const oc_group_lag *group, bool with_cluster) {
    const oc_group_sample *sample = group->health.sample;
    oc_reason fault = sample->group->fault.reason;
    oc_table_add(table, group->name);
    oc_table_add(table, with_cluster ? group->cluster : NULL);
    add_verdict(table, group->health.verdict);
    oc_table_add(table, fault != OC_REASON_NONE ? oc_reason_name(fault)
                                                : state_text(sample->group, table->arena));
    add_count(table, fault != OC_REASON_NONE ? OC_UNSET : (int64_t)sample->group->members.len);
    add_figures(table, &group->health.figures, sample->now);
    oc_table_add(table,
                 sample->retry_lag > 0 ? oc_thousands(table->arena, sample->retry_lag) : NULL);
    oc_table_add_coloured(table, sparkline(table->arena, group->chart),
                          colour_of(group->health.verdict));
}

static const char *note_on(oc_arena *arena, const oc_partition_sample *sample) {
    const oc_log_range *log = sample->log;
    if (log->fault.reason != OC_REASON_NONE)
        return log->fault.message;
    if (sample->committed == OC_NO_OFFSET)
        return oc_format(arena, "No commit, %s retained",
                         oc_thousands(arena, oc_sample_retained(sample)));
    if (sample->committed > oc_sample_end(sample))
        return "Past the end";
    if (oc_sample_is_below_log(sample))
        return oc_format(arena, "%s deleted unread",
                         oc_thousands(arena, log->earliest - sample->committed));
    return sample->unread == OC_UNREAD_NONE ? "Only markers or gaps are left" : NULL;
}

static void add_partition(oc_table *table, const oc_partition_health *partition, oc_time now) {
    const oc_partition_sample *sample = partition->sample;
    oc_table_add(table, sample->log->partition.topic);
    oc_table_add(table, oc_partition_label(table->arena, sample->log->partition));
    add_verdict(table, partition->verdict);
    add_count(table, sample->committed);
    add_count(table, oc_sample_end(sample));
    add_figures(table, &partition->figures, now);
    oc_table_add(table, sample->owner != NULL ? oc_member_name(table->arena, sample->owner) : NULL);
    oc_table_add(table, note_on(table->arena, sample));
}

static void print_table(FILE *out, const oc_table *table, int indent, oc_lag_style style) {
    if (style.output == OC_OUTPUT_MARKDOWN)
        oc_table_print_markdown(out, table, NULL);
    else
        oc_table_print(out, table, indent, style.colour);
}

static void print_wrapped(FILE *out, const char *text) {
    while (*text != '\0') {
        size_t len = strlen(text);
        const char *space = len > PROSE_WIDTH ? memrchr(text, ' ', PROSE_WIDTH + 1) : NULL;
        len = space != NULL ? (size_t)(space - text) : len > PROSE_WIDTH ? strcspn(text, " ") : len;
        fprintf(out, "  %.*s\n", (int)len, text);
        text += len + strspn(text + len, " ");
    }
}

static void print_advice(FILE *out, const oc_health *health, const char *title, oc_lag_style style,
                         oc_arena *arena) {
    const char *verdict = oc_verdict_name(health->verdict);
    const char *manifest = style.summary ? NULL : health->manifest;
    if (style.output == OC_OUTPUT_MARKDOWN) {
        fprintf(out, "\n### %s: %s\n", oc_markdown_code(arena, title), verdict);
        if (health->advice != NULL)
            fprintf(out, "\n%s\n", oc_markdown_code(arena, health->advice));
        OC_EACH (command, health->commands)
            fprintf(out, "\n%s",
                    oc_markdown_fence(arena, "sh", oc_format(arena, "%s\n", *command)));
        if (manifest != NULL)
            fprintf(out, "\n%s", oc_markdown_fence(arena, "yaml", manifest));
        return;
    }
    fprintf(out, "\n%s: %s\n", oc_paint(arena, title, OC_BOLD, style.colour),
            oc_paint(arena, verdict, colour_of(health->verdict), style.colour));
    if (health->advice != NULL)
        print_wrapped(out, oc_paint(arena, health->advice, OC_PLAIN, false));
    OC_EACH (command, health->commands)
        fprintf(out, "\n      %s\n", oc_paint(arena, *command, OC_CYAN, style.colour));
    for (const char *line = manifest; line != NULL && *line != '\0';) {
        size_t len = strcspn(line, "\n");
        fprintf(out, "%s      %s\n", line == manifest ? "\n" : "",
                oc_paint(arena, oc_text_slice(arena, line, len), OC_CYAN, style.colour));
        line += len + (line[len] == '\n');
    }
    if (manifest != NULL)
        fputc('\n', out);
}

typedef struct {
    const oc_lag_report *report;
    oc_lag_style style;
} styled_report;

static void print_group(FILE *out, size_t index, const void *list) {
    const styled_report *styled = list;
    const oc_group_lag *group = styled->report->groups.items[index];
    oc_lag_style style = styled->style;
    oc_health health = group->health;
    if (style.summary && !oc_verdict_is_bad(health.verdict) && health.abandoned.len == 0 &&
        !oc_lag_is_incomplete(group))
        return;
    oc_arena *arena = oc_arena_new();
    print_advice(out, &health,
                 styled->report->several_clusters
                     ? oc_format(arena, "%s on %s", group->name, group->cluster)
                     : group->name,
                 style, arena);
    if (!style.summary) {
        oc_table table = OC_TABLE(arena, partition_columns);
        OC_RESERVE(arena, table.cells, health.partitions.len * table.column_count);
        OC_UNSHARE(arena, health.partitions);
        OC_SORT(health.partitions, oc_by_partition_health);
        OC_EACH (partition, health.partitions)
            add_partition(&table, partition, health.sample->now);
        print_table(out, &table, 2, style);
    }
    oc_arena_free(arena);
}

static void print_overview(FILE *out, const oc_lag_report *report, oc_lag_style style) {
    oc_arena *arena = oc_arena_new();
    OC_EACH (error, report->errors) {
        if (style.output == OC_OUTPUT_MARKDOWN)
            fprintf(out, "- **Error:** %s\n", oc_markdown_code(arena, error->message));
    }
    oc_table table = OC_TABLE(arena, group_columns);
    OC_EACH (group, report->groups)
        add_group(&table, *group, report->several_clusters);
    print_table(out, &table, 0, style);
    if (report->groups.len == 0 && report->errors.len == 0)
        fputs("No consumer groups.\n", out);
    oc_arena_free(arena);
}

void oc_lag_print(FILE *out, const oc_lag_report *report, oc_lag_style style) {
    if (style.output == OC_OUTPUT_JSON) {
        oc_json_writer json = {.out = out, .indent_depth = style.one_line ? 0 : JSON_INDENT_DEPTH};
        oc_lag_write_json(&json, report, style.summary);
        fputc('\n', out);
        return;
    }
    print_overview(out, report, style);
    oc_print_each(out, report->groups.len, print_group, &(styled_report){report, style});
}
