/* Files: views that interleave, written alone and together; the shared pointer; external32; errors. Ranks
 * of any kind read each other's bytes. */
#include <unistd.h>

#include "check.h"

enum { BYTES = 3000, HEADER = 7 };

static unsigned char own[BYTES], found[BYTES];
static char name[64];
static MPI_File file;

static unsigned char value(int of, int index) { return (unsigned char)(1 + (31 * of + index) % 251); }

static void synchronise(void)
{
    OK(MPI_File_sync(file));
    OK(MPI_Barrier(WORLD));
    OK(MPI_File_sync(file));
}

/* Rank r has the r-th run of each row, and the last run is nobody's. */
static void view_as(int member, int run)
{
    MPI_Datatype runs, row;
    OK(MPI_Type_create_hindexed_block(1, run, (MPI_Aint[]){ member * run }, MPI_BYTE, &runs));
    OK(MPI_Type_create_resized(runs, 0, (size + 1) * run, &row));
    OK(MPI_Type_commit(&row));
    OK(MPI_File_set_view(file, HEADER, MPI_BYTE, row, "native", MPI_INFO_NULL));
    OK(MPI_Type_free(&runs));
    OK(MPI_Type_free(&row));
}

static void interleave(int run, int is_collective)
{
    int bytes = BYTES / run * run, other = (rank + 1) % size;
    MPI_Status status;
    CASE("runs of %d, collective %d", run, is_collective);
    OK(MPI_File_set_size(file, 0));
    view_as(size, run);
    memset(found, UNTOUCHED, BYTES);
    if (rank == 0)
        OK(MPI_File_write(file, found, bytes, MPI_BYTE, MPI_STATUS_IGNORE));
    synchronise();
    view_as(rank, run);
    OK((is_collective ? MPI_File_write_all : MPI_File_write)(file, own, bytes, MPI_BYTE, &status));
    CHECK(count_of(&status, MPI_BYTE) == bytes);
    synchronise();
    view_as(other, run);
    OK((is_collective ? MPI_File_read_at_all : MPI_File_read_at)(file, 1, found, BYTES, MPI_BYTE, &status));
    CHECK(count_of(&status, MPI_BYTE) == bytes - 1);
    for (int i = 1; i < bytes; i++)
        CHECK(found[i - 1] == value(other, i));
    view_as(size, run);
    OK(MPI_File_read(file, found, bytes, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(is_untouched(found, bytes));
    OK(MPI_Barrier(WORLD));
}

static void share_the_pointer(void)
{
    int numbers[2] = { rank, 0x01020304 }, all[64], seen = 0;
    MPI_Offset position;
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "external32", MPI_INFO_NULL));
    OK(MPI_File_write_ordered(file, numbers, 2, MPI_INT, MPI_STATUS_IGNORE));
    OK(MPI_File_write_shared(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE));
    synchronise();
    OK(MPI_File_get_position_shared(file, &position));
    CHECK(position == 3 * size && 3 * size <= LENGTH(all));
    OK(MPI_File_read_at(file, 0, all, 3 * size, MPI_INT, MPI_STATUS_IGNORE));
    for (int i = 0; i < size; i++) {
        CHECK(all[2 * i] == i && all[2 * i + 1] == numbers[1]);
        seen |= 1 << all[2 * size + i];
    }
    CHECK(seen == (1 << size) - 1);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL));
    OK(MPI_File_read_at(file, 4, found, 4, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK(memcmp(found, "\1\2\3\4", 4) == 0);
}

static void test(void)
{
    snprintf(name, sizeof name, "/tmp/moc-test-file-%d", getpid());
    OK(MPI_Bcast(name, sizeof name, MPI_CHAR, 0, WORLD));
    for (int i = 0; i < BYTES; i++)
        own[i] = value(rank, i);
    CHECK(MPI_File_open(WORLD, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_ERR_NO_SUCH_FILE);
    OK(MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    for (int is_collective = 0; is_collective < 2; is_collective++) {
        interleave(30 + draw(60), is_collective);
        interleave(BYTES / 2, is_collective);
    }
    share_the_pointer();
    OK(MPI_File_close(&file));
    OK(MPI_Barrier(WORLD));
    CHECK(MPI_File_delete(name, MPI_INFO_NULL) == MPI_ERR_NO_SUCH_FILE);

    OK(MPI_File_open(MPI_COMM_SELF, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK(MPI_File_write(file, own, 1, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_ERR_NO_SPACE);
    MPI_Offset position;
    OK(MPI_File_get_position(file, &position));
    CHECK(position == 0);
    CHECK(MPI_File_read(file, found, 1, MPI_BYTE, MPI_STATUS_IGNORE) == MPI_ERR_ACCESS);
    OK(MPI_File_close(&file));
}
