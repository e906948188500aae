// One source for both sides.
#ifdef __SPU__
#include <algorithm>
#include <cstdio>

int main(unsigned long long, unsigned long long argp)
{
    int numbers[] = {3, int(argp), 2};
    std::sort(numbers, numbers + 3);
    std::printf("the SPU sorts %d %d %d\n", numbers[0], numbers[1], numbers[2]);
    return 0;
}
#else
#include <cmath>
#include <iostream>
#include <libspe2.h>

extern spe_program_handle_t streams_spu;

int main(int count, char **)
{
    unsigned entry = SPE_DEFAULT_ENTRY;
    spe_context_ptr_t context = spe_context_create(0, NULL);
    if (spe_program_load(context, &streams_spu) || spe_context_run(context, &entry, 0, (void *)1, NULL, NULL))
        return 1;
    std::cout << "the PPU has " << std::cos(count - 1.0) << std::endl;
}
#endif
