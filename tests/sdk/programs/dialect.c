/* What spu-gcc took and clang alone does not. It runs without a PPU: it doubles the four words at
 * argp, and answers a word in its mailbox with that word plus envp. */
#include <spu_mfcio.h>

#include "check.h"

int tentative;
int tentative;
inline int has_a_body(int x) { return x + 1; }
implicit(x) { return x; }

int main(unsigned long long spe, unsigned long long argp, unsigned long long envp)
{
    register vector unsigned long longs = spu_splats(3ul);
    vector signed int words;
    int (*volatile function)(int) = has_a_body, *second = &words[1], i;

    mfc_get(&words, argp, sizeof words, 0, 0, 0);
    mfc_write_tag_mask(1);
    mfc_read_tag_status_all();
    CHECK(*second == spu_extract(words, 1));
    for (i = 0; i < 4; i++)
        *&words[i] *= 2;
    mfc_put(&words, argp, sizeof words, 0, 0, 0);
    mfc_read_tag_status_all();

    CHECK(spu_extract(spu_add(longs, longs), 3) == 6 && function(implicit(tentative)) == 1);
    spu_write_out_mbox(spu_read_in_mbox() + envp);
    return 0;
}
