/* BSD's lists, whose links are members of their items. */
#ifndef _MOC_SYS_QUEUE_H
#define _MOC_SYS_QUEUE_H

#include <stddef.h>

/* Each kind of list is changed through a place: the pointer that leads to an item, or is to. */
#define __MOC_SEEK(place, first, item, next) \
    __typeof__(first) *place = &(first); \
    while (*place != (item)) place = &(*place)->next

/* Singly linked. */
#define SLIST_HEAD(name, type) struct name { struct type *slh_first; }
#define SLIST_HEAD_INITIALIZER(head) { NULL }
#define SLIST_ENTRY(type) struct { struct type *sle_next; }
#define SLIST_FIRST(head) ((head)->slh_first)
#define SLIST_NEXT(item, link) ((item)->link.sle_next)
#define SLIST_EMPTY(head) (!SLIST_FIRST(head))
#define SLIST_FOREACH(item, head, link) for ((item) = SLIST_FIRST(head); (item); (item) = SLIST_NEXT(item, link))
#define SLIST_FOREACH_SAFE(item, head, link, next) \
    for ((item) = SLIST_FIRST(head); (item) && ((next) = SLIST_NEXT(item, link), 1); (item) = (next))
#define SLIST_INIT(head) ((void)(SLIST_FIRST(head) = NULL))
#define __SLIST_PUT(place, item, link) \
    do { \
        SLIST_NEXT(item, link) = (place); \
        (place) = (item); \
    } while (0)
#define SLIST_INSERT_HEAD(head, item, link) __SLIST_PUT(SLIST_FIRST(head), item, link)
#define SLIST_INSERT_AFTER(old, item, link) __SLIST_PUT(SLIST_NEXT(old, link), item, link)
#define SLIST_REMOVE_HEAD(head, link) ((void)(SLIST_FIRST(head) = SLIST_NEXT(SLIST_FIRST(head), link)))
#define SLIST_REMOVE(head, item, type, link) \
    do { \
        __MOC_SEEK(__place, SLIST_FIRST(head), item, link.sle_next); \
        *__place = SLIST_NEXT(*__place, link); \
    } while (0)

/* Singly linked, with a pointer to its end. */
#define STAILQ_HEAD(name, type) struct name { struct type *stqh_first, **stqh_last; }
#define STAILQ_HEAD_INITIALIZER(head) { NULL, &(head).stqh_first }
#define STAILQ_ENTRY(type) struct { struct type *stqe_next; }
#define STAILQ_FIRST(head) ((head)->stqh_first)
#define STAILQ_NEXT(item, link) ((item)->link.stqe_next)
#define STAILQ_EMPTY(head) (!STAILQ_FIRST(head))
#define STAILQ_FOREACH(item, head, link) for ((item) = STAILQ_FIRST(head); (item); (item) = STAILQ_NEXT(item, link))
#define STAILQ_FOREACH_SAFE(item, head, link, next) \
    for ((item) = STAILQ_FIRST(head); (item) && ((next) = STAILQ_NEXT(item, link), 1); (item) = (next))
#define STAILQ_INIT(head) ((void)(*((head)->stqh_last = &STAILQ_FIRST(head)) = NULL))
#define __STAILQ_PUT(head, place, item, link) \
    do { \
        __typeof__(&*(item)) *__place = (place), __item = (item); \
        if (!(STAILQ_NEXT(__item, link) = *__place)) (head)->stqh_last = &STAILQ_NEXT(__item, link); \
        *__place = __item; \
    } while (0)
#define STAILQ_INSERT_HEAD(head, item, link) __STAILQ_PUT(head, &STAILQ_FIRST(head), item, link)
#define STAILQ_INSERT_TAIL(head, item, link) __STAILQ_PUT(head, (head)->stqh_last, item, link)
#define STAILQ_INSERT_AFTER(head, old, item, link) __STAILQ_PUT(head, &STAILQ_NEXT(old, link), item, link)
#define STAILQ_REMOVE(head, item, type, link) \
    do { \
        __MOC_SEEK(__place, STAILQ_FIRST(head), item, link.stqe_next); \
        if (!(*__place = STAILQ_NEXT(*__place, link))) (head)->stqh_last = __place; \
    } while (0)
#define STAILQ_REMOVE_HEAD(head, link) STAILQ_REMOVE(head, STAILQ_FIRST(head), , link)
#define STAILQ_CONCAT(head, rest) \
    do { \
        if ((*(head)->stqh_last = STAILQ_FIRST(rest))) (head)->stqh_last = (rest)->stqh_last; \
        STAILQ_INIT(rest); \
    } while (0)

/* Doubly linked: an item knows its place. */
#define LIST_HEAD(name, type) struct name { struct type *lh_first; }
#define LIST_HEAD_INITIALIZER(head) { NULL }
#define LIST_ENTRY(type) struct { struct type *le_next, **le_prev; }
#define LIST_FIRST(head) ((head)->lh_first)
#define LIST_NEXT(item, link) ((item)->link.le_next)
#define LIST_EMPTY(head) (!LIST_FIRST(head))
#define LIST_FOREACH(item, head, link) for ((item) = LIST_FIRST(head); (item); (item) = LIST_NEXT(item, link))
#define LIST_FOREACH_SAFE(item, head, link, next) \
    for ((item) = LIST_FIRST(head); (item) && ((next) = LIST_NEXT(item, link), 1); (item) = (next))
#define LIST_INIT(head) ((void)(LIST_FIRST(head) = NULL))
#define __LIST_PUT(place, item, link) \
    do { \
        __typeof__(&*(item)) *__place = (place), __item = (item); \
        if ((LIST_NEXT(__item, link) = *__place)) (*__place)->link.le_prev = &LIST_NEXT(__item, link); \
        *(__item->link.le_prev = __place) = __item; \
    } while (0)
#define LIST_INSERT_HEAD(head, item, link) __LIST_PUT(&LIST_FIRST(head), item, link)
#define LIST_INSERT_AFTER(old, item, link) __LIST_PUT(&LIST_NEXT(old, link), item, link)
#define LIST_INSERT_BEFORE(old, item, link) __LIST_PUT((old)->link.le_prev, item, link)
#define LIST_REMOVE(item, link) \
    do { \
        __typeof__(&*(item)) *__place = (item)->link.le_prev; \
        if ((*__place = LIST_NEXT(*__place, link))) (*__place)->link.le_prev = __place; \
    } while (0)

/* Doubly linked, with a pointer to its end. */
#define TAILQ_HEAD(name, type) struct name { struct type *tqh_first, **tqh_last; }
#define TAILQ_HEAD_INITIALIZER(head) { NULL, &(head).tqh_first }
#define TAILQ_ENTRY(type) struct { struct type *tqe_next, **tqe_prev; }
#define TAILQ_FIRST(head) ((head)->tqh_first)
#define TAILQ_NEXT(item, link) ((item)->link.tqe_next)
#define TAILQ_EMPTY(head) (!TAILQ_FIRST(head))
#define TAILQ_FOREACH(item, head, link) for ((item) = TAILQ_FIRST(head); (item); (item) = TAILQ_NEXT(item, link))
#define TAILQ_FOREACH_SAFE(item, head, link, next) \
    for ((item) = TAILQ_FIRST(head); (item) && ((next) = TAILQ_NEXT(item, link), 1); (item) = (next))
#define TAILQ_INIT(head) ((void)(*((head)->tqh_last = &TAILQ_FIRST(head)) = NULL))
/* The word after a place is the place before it, in a head as in an entry. */
#define __TAILQ_OWNER(place) (**(__typeof__(place) *)((place) + 1))
#define TAILQ_LAST(head, name) __TAILQ_OWNER((head)->tqh_last)
#define TAILQ_PREV(item, name, link) __TAILQ_OWNER((item)->link.tqe_prev)
#define TAILQ_FOREACH_REVERSE(item, head, name, link) \
    for ((item) = TAILQ_LAST(head, name); (item); (item) = TAILQ_PREV(item, name, link))
#define __TAILQ_PUT(end, place, item, link) \
    do { \
        __typeof__(&*(item)) *__place = (place), __item = (item); \
        TAILQ_NEXT(__item, link) = *__place; \
        *(*__place ? &(*__place)->link.tqe_prev : (end)) = &TAILQ_NEXT(__item, link); \
        *(__item->link.tqe_prev = __place) = __item; \
    } while (0)
#define TAILQ_INSERT_HEAD(head, item, link) __TAILQ_PUT(&(head)->tqh_last, &TAILQ_FIRST(head), item, link)
#define TAILQ_INSERT_TAIL(head, item, link) __TAILQ_PUT(&(head)->tqh_last, (head)->tqh_last, item, link)
#define TAILQ_INSERT_AFTER(head, old, item, link) __TAILQ_PUT(&(head)->tqh_last, &TAILQ_NEXT(old, link), item, link)
#define TAILQ_INSERT_BEFORE(old, item, link) __TAILQ_PUT(NULL, (old)->link.tqe_prev, item, link)
#define TAILQ_REMOVE(head, item, link) \
    do { \
        __typeof__(&*(item)) *__place = (item)->link.tqe_prev; \
        *__place = TAILQ_NEXT(*__place, link); \
        *(*__place ? &(*__place)->link.tqe_prev : &(head)->tqh_last) = __place; \
    } while (0)
#define TAILQ_CONCAT(head, rest, link) \
    do { \
        if (TAILQ_EMPTY(rest)) break; \
        *(TAILQ_FIRST(rest)->link.tqe_prev = (head)->tqh_last) = TAILQ_FIRST(rest); \
        (head)->tqh_last = (rest)->tqh_last; \
        TAILQ_INIT(rest); \
    } while (0)

#endif
