/* usage: pingpong BYTES [ssend | misaligned | touched | out | back]
 *
 * The microseconds of one way between ranks 0 and 1. With `touched`, each payload
 * is written before it is sent and read after it has come. With `out` or `back`,
 * the other way is an empty message, and the figure is that of both ways. */
#include "bench.h"

static int bytes_sent, bytes_received, synchronous, touched;
static char *out, *in;
static volatile char sink;

static void send(void)
{
    if (touched)
        memset(out, ++sink, bytes_sent);
    if (synchronous)
        MPI_Ssend(out, bytes_sent, MPI_BYTE, !rank, 0, WORLD);
    else
        MPI_Send(out, bytes_sent, MPI_BYTE, !rank, 0, WORLD);
}

static void receive(void)
{
    MPI_Recv(in, bytes_received, MPI_BYTE, !rank, 0, WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; touched && i < bytes_received; i += 64)
        sink = in[i];
}

static void round_trip(void)
{
    if (rank == 0) {
        send();
        receive();
    } else if (rank == 1) {
        receive();
        send();
    }
}

static double benchmark(int argc, char **argv)
{
    const char *variant = argc > 2 ? argv[2] : "";
    int bytes = atoi(argv[1]), misaligned = !strcmp(variant, "misaligned");
    int empty_from = !strcmp(variant, "out") ? 1 : !strcmp(variant, "back") ? 0 : -1;
    synchronous = !strcmp(variant, "ssend");
    touched = !strcmp(variant, "touched");
    bytes_sent = rank == empty_from ? 0 : bytes;
    bytes_received = bytes;
    out = new_buffer(bytes + 16) + 3 * misaligned;
    in = new_buffer(bytes + 16) + 9 * misaligned;
    return microseconds_per(round_trip) / (empty_from < 0 ? 2 : 1);
}
