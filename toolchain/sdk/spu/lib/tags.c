/* spu-gcc's tag manager, which keeps no tags for MPI. */

#define WITHOUT_MPI
#include "../../../../spu-kernel/c/mfc_tags.c"
