/* printf writes wide text as UTF-8, and scanf reads it back. */
#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

int main(void) {
    const wchar_t *word = L"a\u00e9\u20ac\U0001f600";
    wchar_t wide[8];
    char text[16];
    int used;
    assert(sprintf(text, "%ls", word) == 10 && !strcmp(text, u8"a\u00e9\u20ac\U0001f600"));
    assert(sscanf(text, "%ls", wide) == 1 && !wcscmp(wide, word));
    assert(sscanf(text, "%3l[^z]%n", wide, &used) == 1 && wcslen(wide) == 3 && used == 6);
    assert(sprintf(text, "%.5ls", word) == 3);

    errno = 0;
    assert(sscanf("\xff", "%lc", wide) == EOF && errno == EILSEQ);
    errno = 0;
    assert(sscanf("1 \xc3", "%d %ls", &used, wide) == 1 && errno == EILSEQ);
    errno = 0;
    assert(sprintf(text, "%lc", (wint_t)0xd800) < 0 && errno == EILSEQ);
    puts("passed");
}
