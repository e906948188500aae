/* Quicksort of random integers, finishing short runs by insertion. */
#include "bench.h"

enum { COUNT = 8192, SHORT_RUN = 12 };

static void insertion_sort(int *items, int count)
{
    for (int i = 1; i < count; i++) {
        int item = items[i], j = i;
        for (; j > 0 && items[j - 1] > item; j--)
            items[j] = items[j - 1];
        items[j] = item;
    }
}

static void swap(int *a, int *b)
{
    int kept = *a;
    *a = *b;
    *b = kept;
}

void quicksort(int *items, int count)
{
    while (count > SHORT_RUN) {
        swap(&items[count / 2], &items[count - 1]);
        int pivot = items[count - 1], smaller = 0;
        for (int i = 0; i < count - 1; i++)
            if (items[i] < pivot)
                swap(&items[i], &items[smaller++]);
        swap(&items[smaller], &items[count - 1]);
        quicksort(items, smaller);
        items += smaller + 1;
        count -= smaller + 1;
    }
    insertion_sort(items, count);
}

int main(void)
{
    static int items[COUNT];
    uint32_t state = 1, result = 0;
    for (int i = 0; i < COUNT; i++)
        items[i] = (int)(next_random(&state) >> 8);
    quicksort(items, COUNT);
    for (int i = 0; i < COUNT; i++)
        result = result * 31 + (uint32_t)items[i];
    return report(result);
}
