/* Loops of several shapes. With their hints, hardly a branch is missed. */
#include "check.h"

enum { LENGTH = 4000 };
static char text[LENGTH + 1];

OPAQUE int length(const char *start)
{
    const char *end = start;
    while (*end)
        end++;
    return end - start;
}

OPAQUE int find(const char *bytes, int count, char wanted)
{
    for (int i = 0; i < count; i++)
        if (bytes[i] == wanted)
            return hide(i);
    return -1;
}

OPAQUE int capitals(const char *bytes)
{
    int count = 0;
    for (; *bytes; bytes++)
        if (*bytes >= 'A' && *bytes <= 'Z')
            count++;
    return count;
}

int main(void)
{
    for (int i = 0, end = hide(LENGTH); i < end; i++)
        text[i] = i & 1 ? 'a' : 'A';
    CHECK(length(text) == LENGTH);
    CHECK(find(text, LENGTH + 1, 0) == LENGTH);
    CHECK(capitals(text) == LENGTH / 2);
    return 0;
}
