/* A task farm, the Cell's usual shape: rank 0 hands a row of the picture to
 * whichever worker is free, so that slow rows hold nobody up.
 *
 *     mpicc mandelbrot.c -o mandelbrot
 *     moc run -n 1 ./mandelbrot : -n 8 mandelbrot.c
 */
#include <mpi.h>
#include <stdio.h>

enum { WIDTH = 78, HEIGHT = 31, MOST_STEPS = 64 };

/* A message's tag is the number of its row. This one dismisses a worker. */
enum { NO_ROW = HEIGHT };

static char shade(float x, float y)
{
    float real = 0, imaginary = 0;
    for (int step = 0; step < MOST_STEPS; step++) {
        if (real * real + imaginary * imaginary > 4)
            return " .:-=+*"[step < 21 ? step / 3 : 6];
        float next = real * real - imaginary * imaginary + x;
        imaginary = 2 * real * imaginary + y;
        real = next;
    }
    return '#';
}

static void work(void)
{
    for (;;) {
        MPI_Status order;
        MPI_Recv(NULL, 0, MPI_CHAR, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &order);
        int row = order.MPI_TAG;
        if (row == NO_ROW)
            return;
        char line[WIDTH];
        for (int column = 0; column < WIDTH; column++)
            line[column] = shade(column * (2.8f / WIDTH) - 2.1f, (row - HEIGHT / 2) * (2.4f / HEIGHT));
        MPI_Send(line, WIDTH, MPI_CHAR, 0, row, MPI_COMM_WORLD);
    }
}

static void hand_out_row(int worker)
{
    static int next_row;
    int row = next_row < HEIGHT ? next_row++ : NO_ROW;
    MPI_Send(NULL, 0, MPI_CHAR, worker, row, MPI_COMM_WORLD);
}

static void manage(int size)
{
    static char picture[HEIGHT][WIDTH];
    for (int worker = 1; worker < size; worker++)
        hand_out_row(worker);
    for (int done = 0; done < HEIGHT; done++) {
        MPI_Status result;
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &result);
        MPI_Recv(picture[result.MPI_TAG], WIDTH, MPI_CHAR, result.MPI_SOURCE, result.MPI_TAG,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        hand_out_row(result.MPI_SOURCE);
    }
    for (int row = 0; row < HEIGHT; row++)
        printf("%.*s\n", WIDTH, picture[row]);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size < 2) {
        fprintf(stderr, "a farm needs at least 2 ranks\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    if (rank == 0)
        manage(size);
    else
        work();
    MPI_Finalize();
    return 0;
}
