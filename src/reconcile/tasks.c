#include "tasks.h"

#include "offsetctl/base/clock.h"
#include "offsetctl/base/log.h"

enum { BETWEEN_REDRAWS_MS = 200 };

/* The link to the resource's task, or else the NULL link at the end of the list. */
static oc_task **link_to(oc_tasks *all, const oc_status *status) {
    oc_task **link = &all->first;
    while (*link != NULL && ((*link)->discarded || (*link)->kind != status->kind ||
                             !oc_text_equal((*link)->name, status->name)))
        link = &(*link)->next;
    return link;
}

oc_task_states oc_tasks_collect(oc_tasks *all, oc_arena *arena) {
    oc_task_states states = {0};
    for (oc_task **link = &all->first, *task; (task = *link) != NULL;) {
        if (oc_job_finish(&task->job, 0) && task->discarded) {
            *link = task->next;
            task->kind->worker->free(task);
            continue;
        }
        link = &task->next;
        if (!task->discarded)
            OC_PUSH(
                arena, states,
                (oc_task_state){task->kind, task->name, task->kind->worker->collect(task, arena)});
    }
    return states;
}

void oc_tasks_follow(oc_tasks *all, const oc_plan *plan, const char *attempt, oc_duration permit) {
    for (oc_task *task = all->first; task != NULL; task = task->next) {
        const oc_plan_item *item = oc_plan_find(plan, task->kind, task->name);
        if (!task->discarded && !task->kind->worker->review(task, item))
            task->discarded = true;
    }
    OC_EACH (item, plan->items) {
        if (item->status.kind->worker == NULL)
            continue;
        oc_task **link = link_to(all, &item->status);
        *link = item->status.kind->worker->follow(*link, plan, item, attempt, permit);
    }
}

bool oc_tasks_poll(oc_tasks *all) {
    bool news = false;
    for (oc_task *task = all->first; task != NULL; task = task->next)
        news |= task->job != NULL && oc_job_finish(&task->job, 0);
    return news;
}

bool oc_tasks_working(const oc_tasks *all) {
    for (const oc_task *task = all->first; task != NULL; task = task->next)
        if (task->job != NULL)
            return true;
    return false;
}

bool oc_tasks_leased(const oc_tasks *all, const oc_config *config) {
    for (const oc_task *task = all->first; task != NULL; task = task->next)
        if (task->permit > 0 && task->permit + config->apply_timeout > oc_clock_uptime())
            return true;
    return false;
}

void oc_tasks_show(oc_tasks *all, oc_report *report) {
    oc_arena_free(all->shown);
    all->shown = all->first != NULL ? oc_arena_new() : NULL;
    for (size_t i = 0; all->first != NULL && i < report->rows.len; i++) {
        oc_status *status = &report->rows.items[i].status;
        oc_task *task = *link_to(all, status);
        if (task != NULL)
            task->kind->worker->show(task, status, all->shown);
    }
}

bool oc_tasks_await(oc_tasks *all, const oc_plan *plan) {
    bool any = oc_tasks_working(all);
    for (oc_task *task = all->first; task != NULL; task = task->next) {
        while (!oc_job_finish(&task->job, BETWEEN_REDRAWS_MS)) {
            oc_arena *scratch = oc_arena_new();
            oc_status status = oc_plan_find(plan, task->kind, task->name)->status;
            task->kind->worker->show(task, &status, scratch);
            oc_progress("%s: %s", task->name, status.message);
            oc_arena_free(scratch);
        }
    }
    oc_progress_end();
    return any;
}

void oc_tasks_interrupt(oc_tasks *all) {
    for (oc_task *task = all->first; task != NULL; task = task->next)
        task->kind->worker->halt(task);
    for (oc_task *task = all->first; task != NULL; task = task->next)
        if (oc_job_finish(&task->job, task->permit > 0 || task->discarded ? 0 : -1))
            task->kind->worker->rest(task);
}

void oc_tasks_stop(oc_tasks *all) {
    oc_tasks_interrupt(all);
    for (oc_task *task = all->first; task != NULL; task = task->next) {
        oc_job_finish(&task->job, -1);
        task->kind->worker->rest(task);
    }
}

void oc_tasks_clear(oc_tasks *all) {
    oc_tasks_stop(all);
    for (oc_task *task = all->first, *next; task != NULL; task = next) {
        next = task->next;
        task->kind->worker->free(task);
    }
    oc_arena_free(all->shown);
    *all = (oc_tasks){0};
}
