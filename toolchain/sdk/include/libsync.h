/* The SDK's library of atomic operations and locks: -lsync. <bits/sync.h> says what each does. */
#ifndef _LIBSYNC_H
#define _LIBSYNC_H

#include <bits/sync.h>

#define __SYNC_ON(X, result, name) X(result, name, (eaddr_t word), (word))
#define __SYNC_BY(X, result, name) X(result, name, (int amount, eaddr_t word), (amount, word))

#define __SYNC_FUNCTIONS(X)                                                                                   \
    __SYNC_ON(X, int, atomic_read) X(void, atomic_set, (atomic_ea_t word, int value), (word, value))          \
    __SYNC_BY(X, void, atomic_add) __SYNC_BY(X, int, atomic_add_return)                                       \
    __SYNC_BY(X, void, atomic_sub) __SYNC_BY(X, int, atomic_sub_return) __SYNC_BY(X, int, atomic_sub_and_test) \
    __SYNC_ON(X, void, atomic_inc) __SYNC_ON(X, int, atomic_inc_return)                                       \
    __SYNC_ON(X, void, atomic_dec) __SYNC_ON(X, int, atomic_dec_return) __SYNC_ON(X, int, atomic_dec_and_test) \
    __SYNC_ON(X, int, atomic_dec_if_positive)                                                                 \
    __SYNC_ON(X, void, mutex_init) __SYNC_ON(X, void, mutex_lock)                                             \
    __SYNC_ON(X, int, mutex_trylock) __SYNC_ON(X, void, mutex_unlock)                                         \
    __SYNC_ON(X, void, rwlock_init)                                                                           \
    __SYNC_ON(X, void, read_lock) __SYNC_ON(X, int, read_trylock) __SYNC_ON(X, void, read_unlock)             \
    __SYNC_ON(X, void, write_lock) __SYNC_ON(X, int, write_trylock) __SYNC_ON(X, void, write_unlock)          \
    __SYNC_ON(X, void, cond_init) __SYNC_ON(X, void, cond_signal) __SYNC_ON(X, void, cond_broadcast)          \
    X(void, cond_wait, (cond_ea_t cond, mutex_ea_t mutex), (cond, mutex))                                     \
    __SYNC_ON(X, void, init_completion) __SYNC_ON(X, void, wait_for_completion)                               \
    __SYNC_ON(X, void, complete) __SYNC_ON(X, void, complete_all)

__BEGIN_DECLS
__SYNC_FUNCTIONS(__SDK_DECLARE)
__END_DECLS

#endif
