/* Runs the rows that operations.rs writes, and prints the index and result of each that is wrong. */
#include <stdio.h>
#include <string.h>

extern const struct row {
    int index;
    void (*run)(const void *operands, void *result);
    const void *operands, *expected;
    unsigned size;
} rows[];
extern const int row_count;

int main(void) {
    static _Alignas(256) unsigned char result[256];
    for (const struct row *row = rows; row < rows + row_count; row++) {
        row->run(row->operands, result);
        if (memcmp(result, row->expected, row->size) == 0)
            continue;
        printf("%d ", row->index);
        for (unsigned i = 0; i < row->size; i++)
            printf("%02x", result[i]);
        putchar('\n');
    }
}
