/* Uses what differs between ABIs: constants, statuses, arrays of handles, callbacks and limits. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(test) \
    ((test) ? (void)0 : (void)(printf("line %d: %s\n", __LINE__, #test), MPI_Abort(MPI_COMM_WORLD, 1)))

static int rank, size, barriers, deletions, handled;

/* As a profiling tool does. */
int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

static void statuses(void)
{
    struct { MPI_Status all[2]; int fence; } room;
    MPI_Status *status = room.all;
    MPI_Request requests[2];
    int out[3] = {rank, 1, 2}, in[5], count, flag, left = (rank + size - 1) % size;

    room.fence = 77;
    MPI_Irecv(in, 5, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out, 3, MPI_INT, (rank + 1) % size, 9, MPI_COMM_WORLD, &requests[0]);
    MPI_Waitall(2, requests, status);
    MPI_Get_count(&status[1], MPI_INT, &count);
    CHECK(status[1].MPI_SOURCE == left && status[1].MPI_TAG == 9 && count == 3 && in[0] == left);
    CHECK(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL && room.fence == 77);

    MPI_Isend(out, 3, MPI_INT, 0, 4, MPI_COMM_SELF, &requests[0]);
    MPI_Probe(0, MPI_ANY_TAG, MPI_COMM_SELF, status);
    MPI_Get_count(status, MPI_INT, &count);
    MPI_Test_cancelled(status, &flag);
    CHECK(count == 3 && !flag);
    MPI_Recv(in, count, MPI_INT, 0, status->MPI_TAG, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

    status->MPI_ERROR = 1234;
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, status);
    CHECK(status->MPI_SOURCE == MPI_PROC_NULL && status->MPI_TAG == MPI_ANY_TAG);
    CHECK(status->MPI_ERROR == 1234);

    MPI_Irecv(in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], status);
    MPI_Test_cancelled(status, &flag);
    CHECK(flag);

    MPI_Count many = ((MPI_Count)7 << 60) + 5, found;
    MPI_Status_set_elements_x(status, MPI_BYTE, many);
    MPI_Get_elements_x(status, MPI_BYTE, &found);
    CHECK(found == many);
}

static void add(void *left, void *right, int *count, MPI_Datatype *datatype)
{
    CHECK(*datatype == MPI_LONG);
    for (int i = 0; i < *count; i++)
        ((long *)right)[i] += ((long *)left)[i];
}

static void collectives(void)
{
    MPI_Op op;
    long value = rank + 1;
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_LONG, op, MPI_COMM_WORLD);
    MPI_Op_free(&op);
    CHECK(value == 6 && op == MPI_OP_NULL);

    int all[3] = {rank, rank, rank}, ones[3] = {1, 1, 1}, places[3] = {0, 4, 8};
    MPI_Datatype types[3] = {MPI_INT, MPI_INT, MPI_INT};
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, all, ones, places, types, MPI_COMM_WORLD);
    CHECK(all[0] == 0 && all[2] == 2);

    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(barriers == 1);
}

static void constants(void)
{
    MPI_Comm line;
    int open = 0, kind, before, after, flag, *host;
    MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &open, 0, &line);
    MPI_Topo_test(line, &kind);
    MPI_Cart_shift(line, 0, 1, &before, &after);
    CHECK(kind == MPI_CART && before == (rank ? rank - 1 : MPI_PROC_NULL));
    MPI_Comm_compare(line, MPI_COMM_WORLD, &kind);
    CHECK(kind == MPI_CONGRUENT && MPI_Comm_f2c(MPI_Comm_c2f(line)) == line);
    MPI_Comm_free(&line);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_HOST, &host, &flag);
    CHECK(flag && *host == MPI_PROC_NULL && line == MPI_COMM_NULL);

    MPI_Datatype part, old;
    int whole = 9, cyclic = MPI_DISTRIBUTE_CYCLIC, usual = MPI_DISTRIBUTE_DFLT_DARG, given[8], n[3];
    MPI_Aint none;
    MPI_Get_address(MPI_IN_PLACE, &none);
    CHECK(none == (MPI_Aint)MPI_IN_PLACE);
    MPI_Type_create_darray(size, rank, 1, &whole, &cyclic, &usual, &size, MPI_ORDER_FORTRAN, MPI_FLOAT, &part);
    MPI_Type_get_envelope(part, &n[0], &n[1], &n[2], &kind);
    MPI_Type_get_contents(part, 8, 0, 1, given, &none, &old);
    CHECK(kind == MPI_COMBINER_DARRAY && old == MPI_FLOAT);
    CHECK(given[4] == cyclic && given[5] == usual && given[7] == MPI_ORDER_FORTRAN);
    MPI_Type_free(&part);

    char name[MPI_MAX_OBJECT_NAME + 1], longer[120] = {0};
    int length;
    name[MPI_MAX_OBJECT_NAME] = 'x';
    MPI_Comm_set_name(MPI_COMM_SELF, memset(longer, 'a', sizeof longer - 1));
    MPI_Comm_get_name(MPI_COMM_SELF, name, &length);
    CHECK(name[MPI_MAX_OBJECT_NAME] == 'x' && length == (int)strlen(name) && length >= 63);
}

static void windows_and_files(void)
{
    MPI_Win window;
    int own = rank, other, *flavor, flag;
    MPI_Win_create(&own, sizeof own, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_get_attr(window, MPI_WIN_CREATE_FLAVOR, &flavor, &flag);
    MPI_Win_lock(MPI_LOCK_SHARED, 2, MPI_MODE_NOCHECK, window);
    MPI_Get(&other, 1, MPI_INT, 2, 0, 1, MPI_INT, window);
    MPI_Win_unlock(2, window);
    CHECK(flag && *flavor == MPI_WIN_FLAVOR_CREATE && other == 2);
    MPI_Win_free(&window);

    MPI_File file;
    MPI_Offset place;
    char path[4096];
    int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, found;
    snprintf(path, sizeof path, "%s/any_abi", getenv("TMPDIR") ? getenv("TMPDIR") : ".");
    CHECK(MPI_File_open(MPI_COMM_WORLD, path, mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
    MPI_File_get_amode(file, &found);
    MPI_File_seek(file, 5, MPI_SEEK_SET);
    MPI_File_seek(file, 2, MPI_SEEK_CUR);
    MPI_File_get_position(file, &place);
    MPI_File_close(&file);
    CHECK(found == mode && place == 7 && file == MPI_FILE_NULL && window == MPI_WIN_NULL);
}

static int forget(MPI_Comm comm, int key, void *value, void *state)
{
    deletions += value == &rank && state == &size;
    return MPI_SUCCESS;
}

static void note(MPI_Comm *comm, int *code, ...)
{
    handled = *comm == MPI_COMM_WORLD ? *code : -1;
}

static void callbacks(void)
{
    MPI_Comm copy;
    int key, flag, code, class;
    void *value;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, forget, &key, &size);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_get_attr(copy, key, &value, &flag);
    MPI_Comm_free(&copy);
    MPI_Comm_free_keyval(&key);
    CHECK(flag && value == &rank && deletions == 1 && key == MPI_KEYVAL_INVALID);

    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    code = MPI_Bcast(&flag, 1, MPI_INT, size, MPI_COMM_WORLD);
    MPI_Error_class(code, &class);
    CHECK(class == MPI_ERR_ROOT && handled == code);
    MPI_Add_error_class(&class);
    MPI_Comm_call_errhandler(MPI_COMM_WORLD, class);
    CHECK(class > MPI_ERR_LASTCODE && handled == class);
    CHECK(MPI_Reduce_local(MPI_IN_PLACE, &flag, 1, MPI_INT, MPI_SUM) == MPI_ERR_BUFFER);
    CHECK(MPI_T_cvar_get_num(&flag) == MPI_T_ERR_NOT_INITIALIZED);
}

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(level == MPI_THREAD_SERIALIZED && size == 3);
    statuses();
    collectives();
    constants();
    windows_and_files();
    callbacks();
    if (rank == 0)
        puts("right");
    return MPI_Finalize();
}
