/* <fenv.h>. The operands are volatile, which keeps each operation between its calls. */
#include <fenv.h>
#include <math.h>
#include <stdio.h>

static volatile double one = 1, third = 1.0 / 3, huge = 1e300, half = 2.5, sum, product, whole;

static void show_flags(void) {
    printf("%d%d%d\n", !!fetestexcept(FE_INEXACT), !!fetestexcept(FE_OVERFLOW), !!fetestexcept(FE_INVALID));
}

int main(void) {
    static const int modes[] = {FE_TOWARDZERO, FE_UPWARD, FE_DOWNWARD, FE_TONEAREST};
    for (int i = 0; i < 4; i++) {
        fesetround(modes[i]);
        sum = one + third, product = -third * third, whole = rint(half) - rint(-half) * 16;
        printf("%d %a %a %a\n", fegetround() == modes[i], sum, product, whole);
    }
    fenv_t saved;
    feholdexcept(&saved), sum = one + one, show_flags();
    sum = huge * huge, show_flags();
    feclearexcept(FE_OVERFLOW), product = sum - sum, show_flags();
    feclearexcept(FE_INEXACT), feupdateenv(&saved), show_flags();
    fesetenv(FE_DFL_ENV), show_flags();
}
