/* Partners exchange the shapes of data that applications have. A size is roughly that of the message. */
struct particle {
    double position[3], unsent[2], mass;
    int kind;
    char is_alive;
};

static MPI_Datatype shape;
static int items;

static void make_vector(int row)
{
    MPI_Type_vector(bytes / 8 / row, row, 2 * row, MPI_DOUBLE, &shape);
}

/* Blocks of one to `longest` doubles, with gaps of one to four. */
static void make_indexed(int longest)
{
    int blocks = 0, *lengths = malloc(bytes), *starts = malloc(bytes);
    unsigned random = 1;
    for (int left = bytes / 8, at = 0; left > 0; blocks++) {
        random = random * 1103515245 + 12345;
        lengths[blocks] = 1 + (random >> 16) % longest;
        starts[blocks] = at;
        at += lengths[blocks] + 1 + (random >> 24) % 4;
        left -= lengths[blocks];
    }
    if (longest == 1)
        MPI_Type_create_indexed_block(blocks, 1, starts, MPI_DOUBLE, &shape);
    else
        MPI_Type_indexed(blocks, lengths, starts, MPI_DOUBLE, &shape);
    free(lengths), free(starts);
}

static void make_particles(void)
{
    MPI_Datatype fields;
    MPI_Aint offsets[] = { offsetof(struct particle, position), offsetof(struct particle, mass),
                           offsetof(struct particle, kind), offsetof(struct particle, is_alive) };
    MPI_Type_create_struct(4, (int[]){ 3, 1, 1, 1 }, offsets,
                           (MPI_Datatype[]){ MPI_DOUBLE, MPI_DOUBLE, MPI_INT, MPI_CHAR }, &fields);
    MPI_Type_create_resized(fields, 0, sizeof(struct particle), &shape);
    MPI_Type_free(&fields);
    items = bytes / 37;
}

/* The inner face, across one axis, of a block of cells with a halo. */
static void make_face(int axis)
{
    int side = 1, whole[3], part[3];
    while ((side + 1) * (side + 1) * 8 <= bytes)
        side++;
    for (int i = 0; i < 3; i++)
        whole[i] = i == axis ? 10 : side + 2, part[i] = i == axis ? 1 : side;
    MPI_Type_create_subarray(3, whole, part, (int[]){ 1, 1, 1 }, MPI_ORDER_C, MPI_DOUBLE, &shape);
}

#define SHAPE(name, make) \
    static void name(void) { items = 1, make, MPI_Type_commit(&shape); }

SHAPE(column, make_vector(1))
SHAPE(rows, make_vector(16))
SHAPE(scattered, make_indexed(1))
SHAPE(ragged, make_indexed(4))
SHAPE(particles, make_particles())
SHAPE(slow_face, make_face(0))
SHAPE(middle_face, make_face(1))
SHAPE(fast_face, make_face(2))

static void free_shape(void) { MPI_Type_free(&shape); }

static void swap_shapes(void)
{
    MPI_Sendrecv(out, items, shape, partner, 0, in, items, shape, partner, 0, comm, MPI_STATUS_IGNORE);
}

static void swap_new_shapes(void) { rows(), swap_shapes(), free_shape(); }
static void broadcast_shape(void) { MPI_Bcast(out, items, shape, 0, comm); }

static void pack_and_unpack(void)
{
    MPI_Pack(out, items, shape, in, BUFFER_BYTES, &(int){ 0 }, comm);
    MPI_Unpack(in, BUFFER_BYTES, &(int){ 0 }, out, items, shape, comm);
}

static void add_datatypes(void)
{
    static const struct pattern all[] = {
        { "vector of single doubles", swap_shapes, column, free_shape },
        { "vector of 128 B rows", swap_shapes, rows, free_shape },
        { "vector, made for each message", swap_new_shapes },
        { "vector, bcast", broadcast_shape, rows, free_shape },
        { "indexed block", swap_shapes, scattered, free_shape },
        { "indexed, short blocks", swap_shapes, ragged, free_shape },
        { "indexed, MPI_Pack", pack_and_unpack, ragged, free_shape },
        { "structs with holes", swap_shapes, particles, free_shape },
        { "subarray, slowest axis", swap_shapes, slow_face, free_shape },
        { "subarray, middle axis", swap_shapes, middle_face, free_shape },
        { "subarray, fastest axis", swap_shapes, fast_face, free_shape },
    };
    static const int sizes[] = { KIB, 32 * KIB, MIB };
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++)
            add_case("Datatypes", all[i], sizes[k], "");
}
