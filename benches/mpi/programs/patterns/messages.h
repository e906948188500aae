/* Sends and receives of each kind, between partners and round the ring. */
enum { PENDING = 100, WINDOW = 16, NEVER = 99 };

#define OUT out, bytes, MPI_BYTE
#define IN in, bytes, MPI_BYTE
#define IGNORE MPI_STATUS_IGNORE

static MPI_Request requests[PENDING];
static char *heap[2];

/* A message and its reply, by a way to send and a way to receive. */
#define ROUND_TRIP(name, send, ...)           \
    static void name(void)                    \
    {                                         \
        if (rank < partner)                   \
            send(OUT, partner, 0, comm);      \
        __VA_ARGS__;                          \
        if (rank > partner)                   \
            send(OUT, partner, 0, comm);      \
    }

ROUND_TRIP(standard, MPI_Send, MPI_Recv(IN, partner, 0, comm, IGNORE))
ROUND_TRIP(synchronous, MPI_Ssend, MPI_Recv(IN, partner, 0, comm, IGNORE))
ROUND_TRIP(buffered, MPI_Bsend, MPI_Recv(IN, partner, 0, comm, IGNORE))
ROUND_TRIP(any_source, MPI_Send, MPI_Recv(IN, MPI_ANY_SOURCE, 0, comm, IGNORE))
ROUND_TRIP(any_tag, MPI_Send, MPI_Recv(IN, partner, MPI_ANY_TAG, comm, IGNORE))
ROUND_TRIP(probed, MPI_Send, MPI_Probe(MPI_ANY_SOURCE, 0, comm, IGNORE); MPI_Recv(IN, partner, 0, comm, IGNORE))
ROUND_TRIP(matched, MPI_Send, MPI_Message it; MPI_Mprobe(partner, 0, comm, &it, IGNORE); MPI_Mrecv(IN, &it, IGNORE))
ROUND_TRIP(polled, MPI_Send, for (int has_come = 0; !has_come;) MPI_Iprobe(partner, 0, comm, &has_come, IGNORE);
           MPI_Recv(IN, partner, 0, comm, IGNORE))
ROUND_TRIP(tested, MPI_Send, MPI_Irecv(IN, partner, 0, comm, requests);
           for (int has_come = 0; !has_come;) MPI_Test(requests, &has_come, IGNORE))

/* The receive of each reply is posted before its request is sent. */
static void ready(void)
{
    if (rank < partner) {
        MPI_Irecv(IN, partner, 0, comm, requests);
        MPI_Send(OUT, partner, 0, comm);
        MPI_Wait(requests, IGNORE);
    } else {
        MPI_Recv(IN, partner, 0, comm, IGNORE);
        MPI_Rsend(OUT, partner, 0, comm);
    }
}

static void sendrecv(void) { MPI_Sendrecv(OUT, right, 0, IN, left, 0, comm, IGNORE); }
static void replace(void) { MPI_Sendrecv_replace(IN, right, 0, left, 0, comm, IGNORE); }

#define WITH_BOTH_NEIGHBOURS(receive, send)                               \
    receive(IN, left, 0, comm, &requests[0]);                             \
    receive(in + bytes, bytes, MPI_BYTE, right, 1, comm, &requests[1]);   \
    send(OUT, right, 0, comm, &requests[2]);                              \
    send(out + bytes, bytes, MPI_BYTE, left, 1, comm, &requests[3])

static void halo(void)
{
    WITH_BOTH_NEIGHBOURS(MPI_Irecv, MPI_Isend);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void halo_by_waitany(void)
{
    WITH_BOTH_NEIGHBOURS(MPI_Irecv, MPI_Isend);
    for (int i = 0, index; i < 4; i++)
        MPI_Waitany(4, requests, &index, IGNORE);
}

static void make_halo(void) { WITH_BOTH_NEIGHBOURS(MPI_Recv_init, MPI_Send_init); }

static void start_halo(void)
{
    MPI_Startall(4, requests);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void free_halo(void)
{
    for (int i = 0; i < 4; i++)
        MPI_Request_free(&requests[i]);
}

static void stream(void)
{
    for (int i = 0; i < WINDOW; i++)
        if (rank < partner)
            MPI_Isend(out + i * bytes, bytes, MPI_BYTE, partner, 0, comm, &requests[i]);
        else
            MPI_Irecv(in + i * bytes, bytes, MPI_BYTE, partner, 0, comm, &requests[i]);
    MPI_Waitall(WINDOW, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv(NULL, 0, MPI_BYTE, partner, 1, NULL, 0, MPI_BYTE, partner, 1, comm, IGNORE);
}

static void attach(void) { MPI_Buffer_attach(in + BUFFER_BYTES / 2, BUFFER_BYTES / 2); }
static void detach(void) { MPI_Buffer_detach(&(void *){ NULL }, &(int){ 0 }); }

static void post_others(void)
{
    for (int i = 0; i < PENDING; i++)
        MPI_Irecv(NULL, 0, MPI_BYTE, i % 2 ? partner : MPI_ANY_SOURCE, NEVER + i, comm, &requests[i]);
}

static void cancel_others(void)
{
    for (int i = 0; i < PENDING; i++)
        MPI_Cancel(&requests[i]);
    MPI_Waitall(PENDING, requests, MPI_STATUSES_IGNORE);
}

static void allocate(void)
{
    heap[0] = out, heap[1] = in;
    MPI_Alloc_mem(2 * bytes, MPI_INFO_NULL, &out);
    MPI_Alloc_mem(2 * bytes, MPI_INFO_NULL, &in);
    memset(out, 0, 2 * bytes);
}

static void release(void)
{
    MPI_Free_mem(out);
    MPI_Free_mem(in);
    out = heap[0], in = heap[1];
}

static void add_messages(void)
{
    static const struct pattern all[] = {
        { "send", standard },
        { "ssend", synchronous },
        { "bsend", buffered, attach, detach },
        { "rsend", ready },
        { "any source", any_source },
        { "any tag", any_tag },
        { "probe", probed },
        { "mprobe", matched },
        { "iprobe", polled },
        { "test", tested },
        { "send, 100 receives pending", standard, post_others, cancel_others },
        { "send, MPI_Alloc_mem", standard, allocate, release },
        { "sendrecv", sendrecv },
        { "sendrecv_replace", replace },
        { "stream", stream },
        { "halo", halo },
        { "halo, waitany", halo_by_waitany },
        { "halo, persistent", start_halo, make_halo, free_halo },
        { "halo, MPI_Alloc_mem", halo, allocate, release },
    };
    static const int sizes[] = { 8, 8 * KIB, 128 * KIB, MIB };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++)
            add_case("Messages", all[i], sizes[k], "");
}
