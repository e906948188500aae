/* Multiplies two matrices that lie in main storage, on several SPEs.
 *
 *     moc run -n 8 matmul_mpi.c [ORDER]        ORDER is a multiple of 64; the default is 256
 *
 * MPI shares the addresses and gathers the results. The matrices are stored as tiles of 64x64 and
 * move by DMA: while an SPE multiplies one pair of tiles, its MFC fetches the next pair.
 */
#include <moc_spe.h>
#include <mpi.h>
#include <spu_mfcio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tile.h"

enum Matrix { A, B, C };

/* Buffer i of a and b has tag i, and buffer i of c has tag RESULT + i. */
enum { RESULT = 2, ALL_TAGS = 0xf };

static Tile a[2], b[2], c[2];
static uint64_t storage;
static int rank, size, side; /* A matrix has side x side tiles. */

static uint64_t address(enum Matrix matrix, int row, int column)
{
    return storage + sizeof(Tile) * ((matrix * side + row) * side + column);
}

static void wait_for(unsigned tags)
{
    mfc_write_tag_mask(tags);
    mfc_read_tag_status_all();
}

/* Small whole numbers, so that every sum is exact. */
static int element(enum Matrix matrix, int i, int j)
{
    return matrix == A ? (i * 3 + j * 5) % 17 - 8 : (i * 7 + j * j) % 13 - 6;
}

static void fill(enum Matrix matrix)
{
    for (int tile = rank; tile < side * side; tile += size) {
        int row = tile / side, column = tile % side;
        for (int i = 0; i < TILE; i++)
            for (int j = 0; j < TILE; j++)
                a->at[i][j] = element(matrix, row * TILE + i, column * TILE + j);
        mfc_put(a, address(matrix, row, column), sizeof(Tile), 0, 0, 0);
        wait_for(ALL_TAGS);
    }
}

/* Starts to fetch the factors of the kth product in a tile of the result. */
static void fetch(int buffer, int tile, int k)
{
    if (tile < side * side) {
        mfc_get(&a[buffer], address(A, tile / side, k), sizeof(Tile), buffer, 0, 0);
        mfc_get(&b[buffer], address(B, k, tile % side), sizeof(Tile), buffer, 0, 0);
    }
}

/* Computes this rank's tiles of the result. */
static void multiply(void)
{
    int in = 0, out = 0;
    fetch(in, rank, 0);
    for (int tile = rank; tile < side * side; tile += size, out ^= 1) {
        wait_for(1 << (RESULT + out));
        memset(&c[out], 0, sizeof(Tile));
        for (int k = 0; k < side; k++, in ^= 1) {
            wait_for(1 << in);
            if (k + 1 < side)
                fetch(in ^ 1, tile, k + 1);
            else
                fetch(in ^ 1, tile + size, 0);
            multiply_add(&c[out], &a[in], &b[in]);
        }
        mfc_put(&c[out], address(C, tile / side, tile % side), sizeof(Tile), RESULT + out, 0, 0);
    }
    wait_for(ALL_TAGS);
}

/* Checks one element in each row and column of this rank's tiles. */
static int count_wrong(void)
{
    int wrong = 0;
    for (int tile = rank; tile < side * side; tile += size) {
        int row = tile / side, column = tile % side;
        mfc_get(c, address(C, row, column), sizeof(Tile), 0, 0, 0);
        wait_for(ALL_TAGS);
        for (int i = 0; i < TILE; i++) {
            int j = (i * 5 + tile) % TILE, sum = 0;
            for (int k = 0; k < side * TILE; k++)
                sum += element(A, row * TILE + i, k) * element(B, k, column * TILE + j);
            wrong += c->at[i][j] != sum;
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int order = argc > 1 ? atoi(argv[1]) : 256;
    side = order / TILE;
    if (rank == 0) {
        if (order > 0 && order <= 4096 && order % TILE == 0)
            storage = moc_ea_malloc(3 * side * side * sizeof(Tile));
        if (storage == 0) {
            fprintf(stderr, "the order must be a multiple of 64, up to 4096, and fit in memory\n");
            MPI_Abort(MPI_COMM_WORLD, 2);
        }
    }
    MPI_Bcast(&storage, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    fill(A);
    fill(B);

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    multiply();
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = MPI_Wtime() - start;

    int wrong = count_wrong(), all_wrong = 0;
    MPI_Reduce(&wrong, &all_wrong, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("order %d on %d SPEs: %.1f Gflop/s: %s\n", order, size,
               2e-9 * order * order * order / seconds, all_wrong ? "WRONG" : "correct");
        moc_ea_free(storage);
    }
    MPI_Finalize();
    return all_wrong != 0;
}
