/* The functions of <simdmath.h> that are not inline. */

#include <bits/simdmath.h>
#include <simdmath.h>

__SIMDMATH_FUNCTIONS(__SDK_DEFINE)
