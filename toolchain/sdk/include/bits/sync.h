/* The inline functions of <libsync.h>. Each object is one aligned word of main storage, which the PPU
 * and the SPUs change by their reservations, and know by its effective address. */
#ifndef _BITS_SYNC_H
#define _BITS_SYNC_H

#include <bits/sdk.h>
#include <stdint.h>

__extension__ typedef unsigned long long eaddr_t;
typedef eaddr_t atomic_ea_t, mutex_ea_t, cond_ea_t, completion_ea_t;

/* Programs give a condition variable this type, of which the first word is used. */
typedef struct {
    int num_threads_signal, num_threads_waiting;
} condition_variable_t __attribute__((__aligned__(128)));

/* The SDK's sync_utils.h had this. */
#define ALIGN128_EA(address) ((address) & ~127ULL)

/* __sync_peek reads a word. __sync_replace changes it if it still holds `from`, and may fail
 * without cause. __sync_await returns when it may no longer hold `value`. */
#ifdef __SPU__
__BEGIN_DECLS
int __sync_peek(eaddr_t);
int __sync_replace(eaddr_t, int from, int to);
void __sync_await(eaddr_t, int value);
__END_DECLS
#else
#include <sched.h>

__SDK_INLINE int __sync_peek(eaddr_t word)
{
    return __atomic_load_n((int *)(uintptr_t)word, __ATOMIC_SEQ_CST);
}

__SDK_INLINE int __sync_replace(eaddr_t word, int from, int to)
{
    return __sync_bool_compare_and_swap((int *)(uintptr_t)word, from, to);
}

__SDK_INLINE void __sync_await(eaddr_t word, int value)
{
    while (__sync_peek(word) == value)
        sched_yield();
}
#endif

/* If `condition` holds of the word, which it calls `old`, makes it `changed`. Gives `old`. */
#define __SYNC_UPDATE(word, condition, changed)                               \
    __extension__({                                                           \
        int old;                                                              \
        do                                                                    \
            old = __sync_peek(word);                                          \
        while ((condition) && !__sync_replace(word, old, (int)(changed)));    \
        old;                                                                  \
    })

/* The same, once `condition` holds. */
#define __SYNC_UPDATE_WHEN(word, condition, changed)                          \
    for (;;) {                                                                \
        int old = __sync_peek(word);                                          \
        if (!(condition))                                                     \
            __sync_await(word, old);                                          \
        else if (__sync_replace(word, old, changed))                          \
            break;                                                            \
    }

/* The functions that end in _return give the value from before. */
__SDK_INLINE int _atomic_read(atomic_ea_t _v) { return __sync_peek(_v); }
__SDK_INLINE void _atomic_set(atomic_ea_t _v, int value) { (void)__SYNC_UPDATE(_v, 1, value); }
__SDK_INLINE int _atomic_add_return(int _a, atomic_ea_t _v) { return __SYNC_UPDATE(_v, 1, (unsigned)old + _a); }
__SDK_INLINE int _atomic_sub_return(int _a, atomic_ea_t _v) { return __SYNC_UPDATE(_v, 1, (unsigned)old - _a); }
__SDK_INLINE int _atomic_inc_return(atomic_ea_t _v) { return _atomic_add_return(1, _v); }
__SDK_INLINE int _atomic_dec_return(atomic_ea_t _v) { return _atomic_sub_return(1, _v); }
__SDK_INLINE void _atomic_add(int _a, atomic_ea_t _v) { _atomic_add_return(_a, _v); }
__SDK_INLINE void _atomic_sub(int _a, atomic_ea_t _v) { _atomic_sub_return(_a, _v); }
__SDK_INLINE void _atomic_inc(atomic_ea_t _v) { _atomic_add(1, _v); }
__SDK_INLINE void _atomic_dec(atomic_ea_t _v) { _atomic_sub(1, _v); }
/* Whether the result is zero. */
__SDK_INLINE int _atomic_sub_and_test(int _a, atomic_ea_t _v) { return _atomic_sub_return(_a, _v) == _a; }
__SDK_INLINE int _atomic_dec_and_test(atomic_ea_t _v) { return _atomic_sub_and_test(1, _v); }
/* Gives one less than the value from before, also if that was not positive. */
__SDK_INLINE int _atomic_dec_if_positive(atomic_ea_t _v) { return (unsigned)__SYNC_UPDATE(_v, old > 0, old - 1) - 1; }

/* A try gives 1 if it has taken the lock. */
__SDK_INLINE void _mutex_init(mutex_ea_t mutex) { _atomic_set(mutex, 0); }
__SDK_INLINE void _mutex_lock(mutex_ea_t mutex) { __SYNC_UPDATE_WHEN(mutex, old == 0, 1) }
__SDK_INLINE int _mutex_trylock(mutex_ea_t mutex) { return __SYNC_UPDATE(mutex, old == 0, 1) == 0; }
__SDK_INLINE void _mutex_unlock(mutex_ea_t mutex) { _atomic_set(mutex, 0); }

/* The word counts the readers, or is -1 for a writer. */
__SDK_INLINE void _rwlock_init(eaddr_t lock) { _atomic_set(lock, 0); }
__SDK_INLINE void _read_lock(eaddr_t lock) { __SYNC_UPDATE_WHEN(lock, old >= 0, old + 1) }
__SDK_INLINE int _read_trylock(eaddr_t lock) { return __SYNC_UPDATE(lock, old >= 0, old + 1) >= 0; }
__SDK_INLINE void _read_unlock(eaddr_t lock) { _atomic_dec(lock); }
__SDK_INLINE void _write_lock(eaddr_t lock) { __SYNC_UPDATE_WHEN(lock, old == 0, -1) }
__SDK_INLINE int _write_trylock(eaddr_t lock) { return __SYNC_UPDATE(lock, old == 0, -1) == 0; }
__SDK_INLINE void _write_unlock(eaddr_t lock) { _atomic_set(lock, 0); }

/* The high half of the word counts those who have waited, and the low half those who were woken. */
#define __SYNC_WAITED(word) ((uint16_t)((unsigned)(word) >> 16))
#define __SYNC_WITH_WOKEN(word, count) (((word) & ~0xffff) | (uint16_t)(count))

__SDK_INLINE void _cond_init(cond_ea_t cond) { _atomic_set(cond, 0); }

__SDK_INLINE void _cond_signal(cond_ea_t cond)
{
    (void)__SYNC_UPDATE(cond, (uint16_t)old != __SYNC_WAITED(old), __SYNC_WITH_WOKEN(old, (unsigned)old + 1));
}

__SDK_INLINE void _cond_broadcast(cond_ea_t cond)
{
    (void)__SYNC_UPDATE(cond, 1, __SYNC_WITH_WOKEN(old, __SYNC_WAITED(old)));
}

__SDK_INLINE void _cond_wait(cond_ea_t cond, mutex_ea_t mutex)
{
    int seen = _atomic_add_return(1 << 16, cond);
    unsigned ticket = __SYNC_WAITED(seen);
    _mutex_unlock(mutex);
    while ((int16_t)((seen = __sync_peek(cond)) - ticket) <= 0)
        __sync_await(cond, seen);
    _mutex_lock(mutex);
}

/* The word is 1 to let one waiter pass, and 2 to let all. */
__SDK_INLINE void _init_completion(completion_ea_t completion) { _atomic_set(completion, 0); }
__SDK_INLINE void _complete(completion_ea_t completion) { (void)__SYNC_UPDATE(completion, old == 0, 1); }
__SDK_INLINE void _complete_all(completion_ea_t completion) { _atomic_set(completion, 2); }

__SDK_INLINE void _wait_for_completion(completion_ea_t completion)
{
    while (__SYNC_UPDATE(completion, old == 1, 0) == 0)
        __sync_await(completion, 0);
}

#endif
