/* The routines that compiled code may call, written for brevity. */
#define PLAIN __attribute__((no_builtin))

PLAIN void *memset(void *to, int byte, __SIZE_TYPE__ size)
{
    while (size > 0)
        ((char *)to)[--size] = byte;
    return to;
}

PLAIN void *memcpy(void *to, const void *from, __SIZE_TYPE__ size)
{
    while (size-- > 0)
        ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

unsigned __udivsi3(unsigned dividend, unsigned divisor)
{
    unsigned quotient = 0;
    for (int bit = 31; bit >= 0; bit--)
        if (dividend >> bit >= divisor) {
            dividend -= divisor << bit;
            quotient |= 1u << bit;
        }
    return quotient;
}

__attribute__((noinline)) int __divsi3(int dividend, int divisor)
{
    int quotient = __udivsi3(__builtin_abs(dividend), __builtin_abs(divisor));
    return (dividend ^ divisor) < 0 ? -quotient : quotient;
}

int __modsi3(int dividend, int divisor) { return dividend - __divsi3(dividend, divisor) * divisor; }
