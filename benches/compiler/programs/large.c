/* The cycles that plain loops take for an element: in the small model on data that fits the local
 * store, and in the large one on megabytes. `make bench-large` puts the two side by side. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __MOC_LARGE__
enum { LENGTH = 1 << 18, SIDE = 512, ORDER = 256 };
#else
enum { LENGTH = 1 << 12, SIDE = 96, ORDER = 64 };
#endif
enum { NODES = 2048, HOPS = 100000 };

#define KERNEL __attribute__((noinline, weak))
#define KERNELS(T) \
    KERNEL void triad_##T(T *restrict a, const T *restrict b, const T *restrict c, int n) { \
        for (int i = 0; i < n; i++) a[i] = b[i] + 3 * c[i]; \
    } \
    KERNEL void stencil_##T(T *restrict a, const T *restrict b, const T *restrict unused, int n) { \
        for (int i = 1; i < n - 1; i++) \
            for (int j = 1; j < n - 1; j++) \
                a[i * n + j] = (b[i * n + j - n] + b[i * n + j - 1] + b[i * n + j + 1] + b[i * n + j + n]) * (T)0.25; \
    } \
    KERNEL void product_ikj_##T(T *restrict a, const T *restrict b, const T *restrict c, int n) { \
        for (int i = 0; i < n; i++) \
            for (int k = 0; k < n; k++) \
                for (int j = 0; j < n; j++) a[i * n + j] += b[i * n + k] * c[k * n + j]; \
    } \
    KERNEL void product_ijk_##T(T *restrict a, const T *restrict b, const T *restrict c, int n) { \
        for (int i = 0; i < n / 8; i++) \
            for (int j = 0; j < n; j++) \
                for (int k = 0; k < n; k++) a[i * n + j] += b[i * n + k] * c[k * n + j]; \
    }
KERNELS(float)
KERNELS(double)

struct node {
    struct node *next;
    int payload[3];
};

KERNEL struct node *chase(struct node *node, int hops) {
    while (hops--) node = node->next;
    return node;
}

static void report(const char *name, double start, double count) {
    printf("%s %.2f\n", name, (MPI_Wtime() - start) * 3.2e9 / count);
}

#define TIME(T, kernel, n, elements, arrays, count) \
    do { \
        T *data[3] = {0}; \
        for (int i = 0; i < arrays; i++) data[i] = calloc(elements, sizeof(T)); \
        double start = MPI_Wtime(); \
        kernel##_##T(data[0], data[1], data[2], n); \
        report(#kernel "," #T, start, count); \
        for (int i = 0; i < arrays; i++) free(data[i]); \
    } while (0)
#define TIME_ALL(T) \
    TIME(T, triad, LENGTH, LENGTH, 3, LENGTH); \
    TIME(T, stencil, SIDE, SIDE * SIDE, 2, (SIDE - 2) * (SIDE - 2)); \
    TIME(T, product_ikj, ORDER, ORDER * ORDER, 3, ORDER * ORDER * ORDER); \
    TIME(T, product_ijk, ORDER, ORDER * ORDER, 3, ORDER * ORDER * ORDER / 8)

int main(void) {
    TIME_ALL(float);
    TIME_ALL(double);
    struct node *nodes = malloc(NODES * sizeof *nodes);
    for (int i = 0; i < NODES; i++) nodes[i].next = &nodes[(i * 1229 + 1) % NODES];
    double start = MPI_Wtime();
    chase(nodes, HOPS);
    report("chase", start, HOPS);
}
