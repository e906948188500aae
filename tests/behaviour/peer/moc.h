/* The calls of moc.h on another MPI, by which the suite itself is checked. */
#include <mpi.h>

#define ON_ANOTHER_MPI

#define MOC_Finalize MPI_Finalize
#define MOC_Abort MPI_Abort
#define MOC_Wtime MPI_Wtime
#define MOC_Comm_rank MPI_Comm_rank
#define MOC_Comm_size MPI_Comm_size
#define MOC_Get_count MPI_Get_count
#define MOC_Send MPI_Send
#define MOC_Ssend MPI_Ssend
#define MOC_Bsend MPI_Bsend
#define MOC_ISsend MPI_Issend
#define MOC_Recv MPI_Recv
#define MOC_Irecv MPI_Irecv
#define MOC_Probe MPI_Probe
#define MOC_Iprobe MPI_Iprobe
#define MOC_Wait MPI_Wait
#define MOC_Test MPI_Test
#define MOC_Barrier MPI_Barrier
#define MOC_Bcast MPI_Bcast
#define MOC_Reduce MPI_Reduce
#define MOC_Allreduce MPI_Allreduce

/* The types and constants that the suite uses. */
#define MOC_ANY_SOURCE MPI_ANY_SOURCE
#define MOC_ANY_TAG MPI_ANY_TAG
#define MOC_BAND MPI_BAND
#define MOC_BOR MPI_BOR
#define MOC_BXOR MPI_BXOR
#define MOC_BYTE MPI_BYTE
#define MOC_CHAR MPI_CHAR
#define MOC_COMM_NULL MPI_COMM_NULL
#define MOC_COMM_SELF MPI_COMM_SELF
#define MOC_COMM_WORLD MPI_COMM_WORLD
#define MOC_DATATYPE_NULL MPI_DATATYPE_NULL
#define MOC_DOUBLE MPI_DOUBLE
#define MOC_DOUBLE_INT MPI_DOUBLE_INT
#define MOC_Datatype MPI_Datatype
#define MOC_ERR_COMM MPI_ERR_COMM
#define MOC_ERR_COUNT MPI_ERR_COUNT
#define MOC_ERR_OP MPI_ERR_OP
#define MOC_ERR_RANK MPI_ERR_RANK
#define MOC_ERR_ROOT MPI_ERR_ROOT
#define MOC_ERR_TAG MPI_ERR_TAG
#define MOC_ERR_TRUNCATE MPI_ERR_TRUNCATE
#define MOC_ERR_TYPE MPI_ERR_TYPE
#define MOC_FLOAT MPI_FLOAT
#define MOC_INT MPI_INT
#define MOC_IN_PLACE MPI_IN_PLACE
#define MOC_LAND MPI_LAND
#define MOC_LONG MPI_LONG
#define MOC_LONG_INT MPI_LONG_INT
#define MOC_LONG_LONG MPI_LONG_LONG
#define MOC_LOR MPI_LOR
#define MOC_LXOR MPI_LXOR
#define MOC_MAX MPI_MAX
#define MOC_MAXLOC MPI_MAXLOC
#define MOC_MIN MPI_MIN
#define MOC_Op MPI_Op
#define MOC_PROC_NULL MPI_PROC_NULL
#define MOC_PROD MPI_PROD
#define MOC_REQUEST_NULL MPI_REQUEST_NULL
#define MOC_Request MPI_Request
#define MOC_SHORT MPI_SHORT
#define MOC_SOURCE MPI_SOURCE
#define MOC_STATUS_IGNORE MPI_STATUS_IGNORE
#define MOC_SUCCESS MPI_SUCCESS
#define MOC_SUM MPI_SUM
#define MOC_Status MPI_Status
#define MOC_TAG MPI_TAG
#define MOC_UNDEFINED MPI_UNDEFINED
#define MOC_UNSIGNED_LONG MPI_UNSIGNED_LONG

static inline int MOC_Init(int *argc, char ***argv)
{
    static char attached[1 << 22];
    return MPI_Init(argc, argv) || MPI_Buffer_attach(attached, sizeof attached) ||
           MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN) ||
           MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
}
