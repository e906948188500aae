/* Random sends and receives, checked against a naive model of matching.
 *
 * In each round every rank draws the same list of messages. The model is that list:
 * a receive takes its sender's first unclaimed message that fits. Only for a receive
 * from any source does the model accept the runtime's choice of sender.
 */
#include "check.h"

enum { ROUNDS = 12, MESSAGES = 96, TAGS = 4, BATCH = 5, LARGEST = 10000, OFFSETS = 512 };

static struct message {
    int from, to, tag, bytes, offset, mode, claimed;
} messages[MESSAGES];

static struct receive {
    int source, tag, shift;
    MPI_Request request;
    struct message *expected;
} batch[BATCH];

static unsigned char pool[OFFSETS + LARGEST], buffers[BATCH][16 + LARGEST];

static void draw_messages(void)
{
    static const int LIMITS[] = {1, 10, 10, 40, 300, 300, 3000, LARGEST};
    for (struct message *m = messages; m < messages + MESSAGES; m++) {
        m->from = draw(size);
        m->to = draw(size);
        m->tag = draw(TAGS);
        m->bytes = draw(LIMITS[draw(LENGTH(LIMITS))]);
        m->offset = draw(OFFSETS);
        m->mode = draw(3);
        m->claimed = m->to != rank;
    }
}

static struct message *first_unclaimed(int start, int source, int tag)
{
    for (struct message *m = messages + start; m < messages + MESSAGES; m++)
        if (!m->claimed && (source == MPI_ANY_SOURCE || source == m->from) && (tag == MPI_ANY_TAG || tag == m->tag))
            return m;
    return NULL;
}

static struct message *claim(int source, int tag)
{
    struct message *m = first_unclaimed(0, source, tag);
    CHECK(m != NULL);
    m->claimed = 1;
    return m;
}

static int start_sends(MPI_Request *requests)
{
    int started = 0;
    for (struct message *m = messages; m < messages + MESSAGES; m++) {
        const unsigned char *payload = pool + m->offset;
        if (m->from != rank)
            continue;
        if (m->mode == 0)
            OK(MOC_Bsend(payload, m->bytes, MOC_BYTE, m->to, m->tag, WORLD));
        else if (m->mode == 1)
            OK(MOC_ISsend(payload, m->bytes, MOC_BYTE, m->to, m->tag, WORLD, &requests[started++]));
        else
            OK(MPI_Isend(payload, m->bytes, MPI_BYTE, m->to, m->tag, WORLD, &requests[started++]));
    }
    return started;
}

/* Posts receives that are sure to match. One from any source ends the batch. */
static int post_batch(void)
{
    int posted = 0;
    for (int most = 1 + draw(BATCH); posted < most && first_unclaimed(0, MPI_ANY_SOURCE, MPI_ANY_TAG);) {
        struct message *aim = NULL;
        while (!aim)
            aim = first_unclaimed(draw(MESSAGES), MPI_ANY_SOURCE, MPI_ANY_TAG);
        struct receive *r = &batch[posted];
        r->source = draw(4) ? aim->from : MPI_ANY_SOURCE;
        r->tag = draw(3) ? aim->tag : MPI_ANY_TAG;
        r->shift = draw(16);
        OK(MPI_Irecv(buffers[posted++] + r->shift, LARGEST, MPI_BYTE, r->source, r->tag, WORLD, &r->request));
        if (r->source == MPI_ANY_SOURCE)
            break;
        r->expected = claim(r->source, r->tag);
    }
    return posted;
}

static void check_status(const MPI_Status *status, const struct message *m)
{
    CHECK(m != NULL && status->MPI_SOURCE == m->from && status->MPI_TAG == m->tag);
    CHECK(count_of(status, MPI_BYTE) == m->bytes);
}

static void finish_batch(int posted)
{
    for (int i = posted - 1; i >= 0; i--) {
        struct receive *r = &batch[i];
        MPI_Status status;
        OK(MPI_Wait(&r->request, &status));
        struct message *m = r->source == MPI_ANY_SOURCE ? claim(status.MPI_SOURCE, r->tag) : r->expected;
        check_status(&status, m);
        CHECK(memcmp(buffers[i] + r->shift, pool + m->offset, m->bytes) == 0);
    }
}

static void probe(void)
{
    MPI_Status status;
    int found, tag = draw(2) ? draw(TAGS) : MPI_ANY_TAG;
    OK(MPI_Iprobe(MPI_ANY_SOURCE, tag, WORLD, &found, &status));
    if (found)
        check_status(&status, first_unclaimed(0, status.MPI_SOURCE, tag));
}

static void test(void)
{
    fill_randomly(pool, sizeof pool);
    for (int round = 0; round < ROUNDS; round++) {
        static MPI_Request sends[MESSAGES];
        CASE("round %d", round);
        draw_messages();
        /* From here on the ranks draw differently. */
        uint32_t shared_seed = seed;
        int posted = post_batch(), started = start_sends(sends);
        for (; posted > 0; posted = post_batch()) {
            finish_batch(posted);
            probe();
        }
        OK(MPI_Waitall(started, sends, MPI_STATUSES_IGNORE));
        OK(MPI_Barrier(WORLD));
        seed = shared_seed;
    }
}
