/* Assertions. This header may be included again after NDEBUG has changed. */
#undef assert

#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#include <sys/cdefs.h>
__BEGIN_DECLS
__attribute__((__noreturn__)) void __moc_assert_failed(const char *, const char *, unsigned);
__END_DECLS
#define assert(...) \
    ((__VA_ARGS__) ? (void)0 : __moc_assert_failed(#__VA_ARGS__, __FILE__, __LINE__))
#endif

#if !defined __cplusplus && !defined static_assert && __STDC_VERSION__ >= 201112L && __STDC_VERSION__ < 202311L
#define static_assert _Static_assert
#endif
