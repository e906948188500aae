/* Heat spreading over a grid, by a five-point stencil. Integers keep the result the same everywhere. */
#include "bench.h"

enum { ROWS = 66, COLUMNS = 66, STEPS = 16 };

void relax(int (*restrict next)[COLUMNS], int (*restrict grid)[COLUMNS])
{
    for (int i = 1; i < ROWS - 1; i++)
        for (int j = 1; j < COLUMNS - 1; j++) {
            int around = grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1];
            next[i][j] = (4 * grid[i][j] + around) >> 3;
        }
}

int main(void)
{
    static int even[ROWS][COLUMNS], odd[ROWS][COLUMNS];
    uint32_t state = 1, result = 0;
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            even[i][j] = odd[i][j] = (int)(next_random(&state) >> 12);
    for (int step = 0; step < STEPS; step++) {
        relax(odd, even);
        relax(even, odd);
    }
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            result = result * 31 + (uint32_t)even[i][j];
    return report(result);
}
