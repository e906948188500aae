/* One-sided operations under each kind of epoch, on a window of each of two flavours. Within a pair, the
 * lower rank is the origin, and the other waits in a call of MPI unless the pattern says otherwise. */
enum { CREATED, ALLOCATED, BURST = 16 };

static MPI_Win window;
static MPI_Group partner_group;
static MPI_Datatype target_column;
static char *exposed;

#define DOUBLES bytes / 8, MPI_DOUBLE

static void open_window(void)
{
    MPI_Group all;
    MPI_Aint room = 2 * bytes + BURST * 1024;
    if (current->form == ALLOCATED)
        MPI_Win_allocate(room, 1, MPI_INFO_NULL, comm, &exposed, &window);
    else
        MPI_Win_create(exposed = malloc(room), room, 1, MPI_INFO_NULL, comm, &window);
    memset(exposed, 0, room);
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, 1, &partner, &partner_group);
    MPI_Group_free(&all);
    MPI_Type_vector(bytes / 8, 1, 2, MPI_DOUBLE, &target_column);
    MPI_Type_commit(&target_column);
    MPI_Barrier(comm);
}

static void close_window(void)
{
    MPI_Win_free(&window);
    MPI_Group_free(&partner_group);
    MPI_Type_free(&target_column);
    if (current->form == CREATED)
        free(exposed);
}

static void open_and_lock(void) { open_window(), MPI_Win_lock_all(0, window); }
static void unlock_and_close(void) { MPI_Win_unlock_all(window), close_window(); }
static void open_and_fence(void) { open_window(), MPI_Win_fence(0, window); }
static void fence_and_close(void) { MPI_Win_fence(MPI_MODE_NOSUCCEED, window), close_window(); }

#define PUT MPI_Put(out, DOUBLES, partner, 0, DOUBLES, window)
#define GET MPI_Get(in, DOUBLES, partner, 0, DOUBLES, window)
#define ACCUMULATE MPI_Accumulate(out, DOUBLES, partner, 0, DOUBLES, MPI_SUM, window)
#define FETCH_AND_ADD MPI_Fetch_and_op(out, in, MPI_LONG, partner, 0, MPI_SUM, window)

#define FLUSHED(name, ...)                  \
    static void name(void)                  \
    {                                       \
        if (rank < partner) {               \
            __VA_ARGS__;                    \
            MPI_Win_flush(partner, window); \
        }                                   \
    }

FLUSHED(put_and_flush, PUT)
FLUSHED(get_and_flush, GET)
FLUSHED(accumulate_and_flush, ACCUMULATE)
FLUSHED(get_accumulate_and_flush, MPI_Get_accumulate(out, DOUBLES, in, DOUBLES, partner, 0, DOUBLES, MPI_SUM, window))
FLUSHED(fetch_and_flush, FETCH_AND_ADD)
FLUSHED(swap_and_flush, MPI_Compare_and_swap(out, out + 8, in, MPI_LONG, partner, 0, window))
FLUSHED(column_and_flush, MPI_Put(out, DOUBLES, partner, 0, 1, target_column, window))
FLUSHED(burst_and_flush, for (int i = 0; i < BURST; i++) MPI_Put(out, DOUBLES, partner, i * 1024, DOUBLES, window))

#define LOCKED(name, ...)                                         \
    static void name(void)                                        \
    {                                                             \
        if (rank < partner) {                                     \
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, partner, 0, window); \
            __VA_ARGS__;                                          \
            MPI_Win_unlock(partner, window);                      \
        }                                                         \
    }

LOCKED(put_under_lock, PUT)
LOCKED(get_under_lock, GET)
LOCKED(fetch_under_lock, FETCH_AND_ADD)

static void puts_and_fence(void) { PUT, MPI_Win_fence(0, window); }
static void gets_and_fence(void) { GET, MPI_Win_fence(0, window); }
static void accumulates_and_fence(void) { ACCUMULATE, MPI_Win_fence(0, window); }

static void puts_in_epochs(void)
{
    MPI_Win_post(partner_group, 0, window);
    MPI_Win_start(partner_group, 0, window);
    PUT;
    MPI_Win_complete(window);
    MPI_Win_wait(window);
}

static void add_windows(void)
{
#define ALL_LOCKED open_and_lock, unlock_and_close
#define BARE open_window, close_window
#define FENCED open_and_fence, fence_and_close
    static const struct {
        struct pattern pattern;
        int largest;
    } PATTERNS[] = {
        { { "Put and flush", put_and_flush, ALL_LOCKED }, MIB },
        { { "Get and flush", get_and_flush, ALL_LOCKED }, MIB },
        { { "Accumulate and flush", accumulate_and_flush, ALL_LOCKED }, MIB },
        { { "Get_accumulate and flush", get_accumulate_and_flush, ALL_LOCKED }, MIB },
        { { "Fetch_and_op and flush", fetch_and_flush, ALL_LOCKED }, 8 },
        { { "Compare_and_swap and flush", swap_and_flush, ALL_LOCKED }, 8 },
        { { "Put to a column and flush", column_and_flush, ALL_LOCKED }, MIB },
        { { "16 puts and flush", burst_and_flush, ALL_LOCKED }, KIB },
        { { "Lock, put and unlock", put_under_lock, BARE }, MIB },
        { { "Lock, get and unlock", get_under_lock, BARE }, MIB },
        { { "Lock, fetch-and-add and unlock", fetch_under_lock, BARE }, 8 },
        { { "Puts and fence", puts_and_fence, FENCED }, MIB },
        { { "Gets and fence", gets_and_fence, FENCED }, MIB },
        { { "Accumulates and fence", accumulates_and_fence, FENCED }, MIB },
        { { "Post, start, put, complete and wait", puts_in_epochs, BARE }, MIB },
    };
    static const int SIZES[] = { 8, KIB, 32 * KIB, MIB };
    static const char *const GROUPS[] = { "Windows, created", "Windows, allocated" }, *const DETAILS[] = { ", created", ", allocated" };
    for (int form = CREATED; form <= ALLOCATED; form++)
        for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
            for (int j = 0; j < 4 && SIZES[j] <= PATTERNS[i].largest; j++)
                add_case(GROUPS[form], PATTERNS[i].pattern, SIZES[j], DETAILS[form])->form = form;
}
