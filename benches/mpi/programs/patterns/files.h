/* Reading and writing one file in the page cache. The size is that of each rank's part. */
#include <unistd.h>

/* The form of a case is the length of its runs in the file, or zero for one run. */
static MPI_File file;

/* The file is a matrix with a column of runs for each rank. */
static void open_file(void)
{
    char name[256];
    int run = current->form ? current->form : bytes;
    MPI_Datatype part;
    snprintf(name, sizeof name, "%s/moc-bench-%d", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", getpid());
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, comm);
    MPI_File_open(comm, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_Type_create_subarray(2, (int[]){ bytes / run, size * run }, (int[]){ bytes / run, run }, (int[]){ 0, rank * run },
                             MPI_ORDER_C, MPI_BYTE, &part);
    MPI_Type_commit(&part);
    if (current->form)
        MPI_File_set_view(file, 0, MPI_BYTE, part, "native", MPI_INFO_NULL);
    else
        MPI_File_set_view(file, (MPI_Offset)rank * bytes, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    MPI_Type_free(&part);
    MPI_File_write_at_all(file, 0, OUT, IGNORE);
}

static void close_file(void) { MPI_File_close(&file); }

static void write_alone(void) { MPI_File_write_at(file, 0, OUT, IGNORE); }
static void write_together(void) { MPI_File_write_at_all(file, 0, OUT, IGNORE); }
static void read_alone(void) { MPI_File_read_at(file, 0, IN, IGNORE); }
static void read_together(void) { MPI_File_read_at_all(file, 0, IN, IGNORE); }

static void add_files(void)
{
    static const struct pattern PATTERNS[] = {
        { "File_write_at", write_alone, open_file, close_file },
        { "File_write_at_all", write_together, open_file, close_file },
        { "File_read_at", read_alone, open_file, close_file },
        { "File_read_at_all", read_together, open_file, close_file },
    };
    static const struct {
        const char *detail;
        int run, bytes;
    } SHAPES[] = {
        { ", contiguous", 0, 4 * KIB },          { ", contiguous", 0, 4 * MIB },
        { ", runs of 8 B", 8, 64 * KIB },        { ", runs of 512 B", 512, 64 * KIB },
        { ", runs of 512 B", 512, 4 * MIB },     { ", runs of 16 KiB", 16 * KIB, 4 * MIB },
    };
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
        for (size_t j = 0; j < sizeof SHAPES / sizeof *SHAPES; j++)
            add_case("Files", PATTERNS[i], SHAPES[j].bytes, SHAPES[j].detail)->form = SHAPES[j].run;
}
