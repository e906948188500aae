/* <fenv.h>. A scalar double is the left one of a register. Its rounding mode is in word 0 of the
 * status register, above that of the right one, and its flags are in word 1. */
#include <fenv.h>

enum { MODES = 0, FLAGS = 1, LEFT_MODE = 10, RIGHT_MODE = 8 };

fenv_t __spu_fscrrd(void);
void __spu_fscrwr(fenv_t);

const fenv_t __moc_default_fenv = {0};

/* Gives the bits of one word that `mask` chooses the values that they have in `bits`. */
static int change(int word, unsigned mask, unsigned bits) {
    fenv_t status = __spu_fscrrd();
    status[word] = (status[word] & ~mask) | (bits & mask);
    return fesetenv(&status);
}

int fetestexcept(int flags) { return __spu_fscrrd()[FLAGS] & flags & FE_ALL_EXCEPT; }
int feclearexcept(int flags) { return change(FLAGS, flags & FE_ALL_EXCEPT, 0); }
int feraiseexcept(int flags) { return change(FLAGS, flags & FE_ALL_EXCEPT, flags); }
int fegetexceptflag(fexcept_t *saved, int flags) { return *saved = fetestexcept(flags), 0; }

int fesetexceptflag(const fexcept_t *saved, int flags) {
    return change(FLAGS, flags & FE_ALL_EXCEPT, *saved);
}

int fegetround(void) { return __spu_fscrrd()[MODES] >> LEFT_MODE & 3; }

int fesetround(int mode) {
    if (mode & ~3) return 1;
    return change(MODES, 3 << LEFT_MODE | 3 << RIGHT_MODE, mode << LEFT_MODE | mode << RIGHT_MODE);
}

int fegetenv(fenv_t *saved) { return *saved = __spu_fscrrd(), 0; }
int fesetenv(const fenv_t *saved) { return __spu_fscrwr(*saved), 0; }
int feholdexcept(fenv_t *saved) { return fegetenv(saved), feclearexcept(FE_ALL_EXCEPT); }

int feupdateenv(const fenv_t *saved) {
    int raised = fetestexcept(FE_ALL_EXCEPT);
    return fesetenv(saved), feraiseexcept(raised);
}
