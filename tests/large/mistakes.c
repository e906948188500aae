/* The mistake that the argument names. Without one, DMA as it should be. */
#include <moc_spe.h>
#include <spu_mfcio.h>
#include <string.h>

#include "check.h"

static char far[100000], near[16384] MOC_LOCAL;

OPAQUE void wander(volatile char *pointer) { *pointer = 1; }

int main(int argc, char **argv) {
    const char *mistake = argc > 1 ? argv[1] : "";
    uint64_t block = moc_ea_malloc(sizeof near);
    near[16383] = 1;
    mfc_get(strcmp(mistake, "dma") ? near : far, block, sizeof near, 0, 0, 0);
    mfc_write_tag_mask(1);
    wander(far + 50000);
    CHECK(mfc_read_tag_status_all() == 1 && !near[16383]);
    if (!strcmp(mistake, "pointer")) wander((char *)0x70000000);
    if (!strcmp(mistake, "text")) puts((char *)0x70000000);
    if (!strcmp(mistake, "free")) {
        char *volatile twice = malloc(10);
        free(twice), free(twice);
    }
    puts("passed");
}
