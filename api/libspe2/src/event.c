/* Events. Each is reported for as long as its condition holds. */

#include <sys/queue.h>

#include "internal.h"

/* One kind of event of one context, for one handler. */
struct registration {
    TAILQ_ENTRY(registration) link;
    spe_event_handler_ptr_t handler;
    spe_event_unit_t unit;
};

static TAILQ_HEAD(, registration) registrations = TAILQ_HEAD_INITIALIZER(registrations);

/* The first registration of any of `events`. A null handler or context stands for any. */
static struct registration *find(spe_event_handler_ptr_t handler, spe_context_ptr_t spe, unsigned events)
{
    struct registration *each;
    TAILQ_FOREACH(each, &registrations, link)
        if ((!handler || each->handler == handler) && (!spe || each->unit.spe == spe) && each->unit.events & events)
            break;
    return each;
}

/* Removes all that `find` finds, and gives their events. */
static unsigned remove_all(spe_event_handler_ptr_t handler, spe_context_ptr_t spe, unsigned events)
{
    unsigned removed = 0;
    pthread_mutex_lock(&library_lock);
    for (struct registration *each; (each = find(handler, spe, events)); free(each)) {
        removed |= each->unit.events;
        TAILQ_REMOVE(&registrations, each, link);
    }
    pthread_mutex_unlock(&library_lock);
    return removed;
}

static bool take_stop(struct context *context, spe_stop_info_t *info)
{
    struct stop *oldest = context->stops;
    if (!oldest)
        return false;
    if (!(context->stops = oldest->next))
        context->last_stop = &context->stops;
    if (info)
        *info = oldest->info;
    free(oldest);
    return true;
}

void post_stop(struct context *context, const spe_stop_info_t *info)
{
    int error = errno;
    struct stop *stop = malloc(sizeof *stop);
    if (!stop)
        return;
    *stop = (struct stop){.info = *info};
    pthread_mutex_lock(&library_lock);
    bool is_awaited = find(NULL, &context->public, SPE_EVENT_SPE_STOPPED);
    /* Without a handler only the latest is kept. */
    while (!is_awaited && take_stop(context, NULL)) {}
    *context->last_stop = stop;
    context->last_stop = &stop->next;
    pthread_mutex_unlock(&library_lock);
    if (is_awaited)
        ASK(ANNOUNCE, NULL, NULL, 0);
    errno = error;
}

void forget_events(struct context *context)
{
    remove_all(NULL, &context->public, SPE_EVENT_ALL_EVENTS);
    while (take_stop(context, NULL)) {}
}

int spe_stop_info_read(spe_context_ptr_t spe, spe_stop_info_t *stop)
{
    if (!spe)
        return fail(ESRCH);
    if (!(context_of(spe)->flags & SPE_EVENTS_ENABLE))
        return fail(ENOTSUP);
    pthread_mutex_lock(&library_lock);
    bool is_taken = take_stop(context_of(spe), stop);
    pthread_mutex_unlock(&library_lock);
    return is_taken ? 0 : fail(EAGAIN);
}

spe_event_handler_ptr_t spe_event_handler_create(void)
{
    return malloc(sizeof(spe_event_handler_t));
}

int spe_event_handler_destroy(spe_event_handler_ptr_t handler)
{
    if (!handler)
        return fail(ESRCH);
    remove_all(handler, NULL, SPE_EVENT_ALL_EVENTS);
    free(handler);
    return 0;
}

static int check(spe_event_handler_ptr_t handler, const spe_event_unit_t *event)
{
    if (!handler)
        return fail(ESRCH);
    if (!event || !event->spe)
        return fail(EINVAL);
    if (!(context_of(event->spe)->flags & SPE_EVENTS_ENABLE) || event->events & ~SPE_EVENT_ALL_EVENTS)
        return fail(ENOTSUP);
    return 0;
}

int spe_event_handler_register(spe_event_handler_ptr_t handler, spe_event_unit_t *event)
{
    if (check(handler, event) < 0)
        return -1;
    if (event->events & SPE_EVENT_TAG_GROUP && context_of(event->spe)->flags & SPE_MAP_PS)
        return fail(ENOTSUP);
    pthread_mutex_lock(&library_lock);
    int error = find(handler, event->spe, event->events) ? EEXIST : 0;
    for (unsigned left = event->events; left && !error; left &= left - 1) {
        struct registration *added = malloc(sizeof *added);
        if (!added) {
            error = ENOMEM;
            break;
        }
        *added = (struct registration){.handler = handler, .unit = {left & -left, event->spe, event->data}};
        TAILQ_INSERT_TAIL(&registrations, added, link);
    }
    pthread_mutex_unlock(&library_lock);
    return error ? fail(error) : ASK(ANNOUNCE, NULL, NULL, 0);
}

int spe_event_handler_deregister(spe_event_handler_ptr_t handler, spe_event_unit_t *event)
{
    if (check(handler, event) < 0)
        return -1;
    return remove_all(handler, event->spe, event->events) == event->events ? 0 : fail(ENOENT);
}

static bool holds(const spe_event_unit_t *unit)
{
    const struct context *context = context_of(unit->spe);
    switch (unit->events) {
    case SPE_EVENT_OUT_INTR_MBOX: return mailbox_count(context, INTERRUPT_MAILBOX);
    case SPE_EVENT_IN_MBOX: return mailbox_count(context, IN_MAILBOX);
    case SPE_EVENT_TAG_GROUP: return status_of(context) & STATUS_TAG_GROUP;
    default: return context->stops;
    }
}

/* What is reported goes to the end of the list, so that no event starves another. */
static int collect(spe_event_handler_ptr_t handler, spe_event_unit_t *events, int most)
{
    TAILQ_HEAD(, registration) reported = TAILQ_HEAD_INITIALIZER(reported);
    int count = 0;
    pthread_mutex_lock(&library_lock);
    for (struct registration *next, *each = TAILQ_FIRST(&registrations); each && count < most; each = next) {
        next = TAILQ_NEXT(each, link);
        if (each->handler == handler && holds(&each->unit)) {
            events[count++] = each->unit;
            TAILQ_REMOVE(&registrations, each, link);
            TAILQ_INSERT_TAIL(&reported, each, link);
        }
    }
    TAILQ_CONCAT(&registrations, &reported, link);
    pthread_mutex_unlock(&library_lock);
    return count;
}

int spe_event_wait(spe_event_handler_ptr_t handler, spe_event_unit_t *events, int most, int milliseconds)
{
    if (!handler)
        return fail(ESRCH);
    if (!events || most <= 0)
        return fail(EINVAL);
    if (!is_connected())
        return -1;
    uint32_t deadline = read_shared(FIELD_MILLISECONDS) + milliseconds;
    for (int64_t has_run_out = milliseconds == 0; has_run_out >= 0;) {
        uint32_t changes = read_shared(FIELD_CHANGES);
        int count = collect(handler, events, most);
        if (count == 0 && milliseconds == 0)
            note_poll();
        if (count > 0 || has_run_out)
            return count;
        has_run_out = ASK(AWAIT_CHANGE, NULL, NULL, changes, milliseconds > 0, deadline);
    }
    return -1;
}
