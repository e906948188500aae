/* moc.h: MOC's own interface.
 *
 * The calls take MPI's arguments and return their errors. Every type, constant
 * and status field is that of mpi.h under a second name, so the two mix freely.
 *
 * Generated from the table of calls: do not edit.
 */
#ifndef MOC_H
#define MOC_H

#include "mpi.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Types */
typedef MPI_Aint MOC_Aint;
typedef MPI_Offset MOC_Offset;
typedef MPI_Count MOC_Count;
typedef MPI_Status MOC_Status;
typedef MPI_Datatype MOC_Datatype;
typedef MPI_Op MOC_Op;
typedef MPI_Comm MOC_Comm;
typedef MPI_Group MOC_Group;
typedef MPI_Win MOC_Win;
typedef MPI_File MOC_File;
typedef MPI_Session MOC_Session;
typedef MPI_Message MOC_Message;
typedef MPI_Info MOC_Info;
typedef MPI_Errhandler MOC_Errhandler;
typedef MPI_Request MOC_Request;

/* From MOC_ISsend and MOC_Bsend: every message ID is in use; nothing was sent */
enum {
    MOC_ERR_MESSAGE_EXHAUSTED = 512
};

/* Calls */
int MOC_Init(int *argc, char ***argv);
int MOC_Finalize(void);
int MOC_Abort(MOC_Comm comm, int errorcode);
double MOC_Wtime(void);
int MOC_Send(const void *buf, int count, MOC_Datatype datatype, int dest, int tag, MOC_Comm comm);
int MOC_Ssend(const void *buf, int count, MOC_Datatype datatype, int dest, int tag, MOC_Comm comm);
int MOC_Bsend(const void *buf, int count, MOC_Datatype datatype, int dest, int tag, MOC_Comm comm);
int MOC_ISsend(const void *buf, int count, MOC_Datatype datatype, int dest, int tag, MOC_Comm comm, MOC_Request *request);
int MOC_Recv(void *buf, int count, MOC_Datatype datatype, int source, int tag, MOC_Comm comm, MOC_Status *status);
int MOC_Irecv(void *buf, int count, MOC_Datatype datatype, int source, int tag, MOC_Comm comm, MOC_Request *request);
int MOC_Probe(int source, int tag, MOC_Comm comm, MOC_Status *status);
int MOC_Iprobe(int source, int tag, MOC_Comm comm, int *flag, MOC_Status *status);
int MOC_Wait(MOC_Request *request, MOC_Status *status);
int MOC_Test(MOC_Request *request, int *flag, MOC_Status *status);
int MOC_Get_count(const MOC_Status *status, MOC_Datatype datatype, int *count);
int MOC_Barrier(MOC_Comm comm);
int MOC_Bcast(void *buffer, int count, MOC_Datatype datatype, int root, MOC_Comm comm);
int MOC_Reduce(const void *sendbuf, void *recvbuf, int count, MOC_Datatype datatype, MOC_Op op, int root, MOC_Comm comm);
int MOC_Allreduce(const void *sendbuf, void *recvbuf, int count, MOC_Datatype datatype, MOC_Op op, MOC_Comm comm);
int MOC_Comm_rank(MOC_Comm comm, int *rank);
int MOC_Comm_size(MOC_Comm comm, int *size);

/* Status fields and constants */
#define MOC_SOURCE                     MPI_SOURCE
#define MOC_TAG                        MPI_TAG
#define MOC_ERROR                      MPI_ERROR
#define MOC_DATATYPE_NULL              MPI_DATATYPE_NULL
#define MOC_CHAR                       MPI_CHAR
#define MOC_SIGNED_CHAR                MPI_SIGNED_CHAR
#define MOC_UNSIGNED_CHAR              MPI_UNSIGNED_CHAR
#define MOC_SHORT                      MPI_SHORT
#define MOC_UNSIGNED_SHORT             MPI_UNSIGNED_SHORT
#define MOC_INT                        MPI_INT
#define MOC_UNSIGNED                   MPI_UNSIGNED
#define MOC_LONG                       MPI_LONG
#define MOC_UNSIGNED_LONG              MPI_UNSIGNED_LONG
#define MOC_LONG_LONG_INT              MPI_LONG_LONG_INT
#define MOC_UNSIGNED_LONG_LONG         MPI_UNSIGNED_LONG_LONG
#define MOC_INT8_T                     MPI_INT8_T
#define MOC_UINT8_T                    MPI_UINT8_T
#define MOC_INT16_T                    MPI_INT16_T
#define MOC_UINT16_T                   MPI_UINT16_T
#define MOC_INT32_T                    MPI_INT32_T
#define MOC_UINT32_T                   MPI_UINT32_T
#define MOC_INT64_T                    MPI_INT64_T
#define MOC_UINT64_T                   MPI_UINT64_T
#define MOC_AINT                       MPI_AINT
#define MOC_COUNT                      MPI_COUNT
#define MOC_OFFSET                     MPI_OFFSET
#define MOC_INTEGER                    MPI_INTEGER
#define MOC_INTEGER1                   MPI_INTEGER1
#define MOC_INTEGER2                   MPI_INTEGER2
#define MOC_INTEGER4                   MPI_INTEGER4
#define MOC_INTEGER8                   MPI_INTEGER8
#define MOC_FLOAT                      MPI_FLOAT
#define MOC_DOUBLE                     MPI_DOUBLE
#define MOC_LONG_DOUBLE                MPI_LONG_DOUBLE
#define MOC_REAL                       MPI_REAL
#define MOC_DOUBLE_PRECISION           MPI_DOUBLE_PRECISION
#define MOC_REAL4                      MPI_REAL4
#define MOC_REAL8                      MPI_REAL8
#define MOC_C_COMPLEX                  MPI_C_COMPLEX
#define MOC_CXX_FLOAT_COMPLEX          MPI_CXX_FLOAT_COMPLEX
#define MOC_C_DOUBLE_COMPLEX           MPI_C_DOUBLE_COMPLEX
#define MOC_CXX_DOUBLE_COMPLEX         MPI_CXX_DOUBLE_COMPLEX
#define MOC_C_LONG_DOUBLE_COMPLEX      MPI_C_LONG_DOUBLE_COMPLEX
#define MOC_CXX_LONG_DOUBLE_COMPLEX    MPI_CXX_LONG_DOUBLE_COMPLEX
#define MOC_COMPLEX                    MPI_COMPLEX
#define MOC_DOUBLE_COMPLEX             MPI_DOUBLE_COMPLEX
#define MOC_COMPLEX8                   MPI_COMPLEX8
#define MOC_COMPLEX16                  MPI_COMPLEX16
#define MOC_C_BOOL                     MPI_C_BOOL
#define MOC_CXX_BOOL                   MPI_CXX_BOOL
#define MOC_LOGICAL                    MPI_LOGICAL
#define MOC_LOGICAL1                   MPI_LOGICAL1
#define MOC_LOGICAL2                   MPI_LOGICAL2
#define MOC_LOGICAL4                   MPI_LOGICAL4
#define MOC_LOGICAL8                   MPI_LOGICAL8
#define MOC_BYTE                       MPI_BYTE
#define MOC_SHORT_INT                  MPI_SHORT_INT
#define MOC_2INT                       MPI_2INT
#define MOC_LONG_INT                   MPI_LONG_INT
#define MOC_FLOAT_INT                  MPI_FLOAT_INT
#define MOC_DOUBLE_INT                 MPI_DOUBLE_INT
#define MOC_LONG_DOUBLE_INT            MPI_LONG_DOUBLE_INT
#define MOC_2INTEGER                   MPI_2INTEGER
#define MOC_2REAL                      MPI_2REAL
#define MOC_2DOUBLE_PRECISION          MPI_2DOUBLE_PRECISION
#define MOC_PACKED                     MPI_PACKED
#define MOC_WCHAR                      MPI_WCHAR
#define MOC_CHARACTER                  MPI_CHARACTER
#define MOC_REAL2                      MPI_REAL2
#define MOC_COMPLEX4                   MPI_COMPLEX4
#define MOC_LOGICAL16                  MPI_LOGICAL16
#define MOC_INTEGER16                  MPI_INTEGER16
#define MOC_REAL16                     MPI_REAL16
#define MOC_COMPLEX32                  MPI_COMPLEX32
#define MOC_OP_NULL                    MPI_OP_NULL
#define MOC_SUM                        MPI_SUM
#define MOC_MIN                        MPI_MIN
#define MOC_MAX                        MPI_MAX
#define MOC_PROD                       MPI_PROD
#define MOC_BAND                       MPI_BAND
#define MOC_BOR                        MPI_BOR
#define MOC_BXOR                       MPI_BXOR
#define MOC_LAND                       MPI_LAND
#define MOC_LOR                        MPI_LOR
#define MOC_LXOR                       MPI_LXOR
#define MOC_MINLOC                     MPI_MINLOC
#define MOC_MAXLOC                     MPI_MAXLOC
#define MOC_REPLACE                    MPI_REPLACE
#define MOC_NO_OP                      MPI_NO_OP
#define MOC_COMM_NULL                  MPI_COMM_NULL
#define MOC_COMM_WORLD                 MPI_COMM_WORLD
#define MOC_COMM_SELF                  MPI_COMM_SELF
#define MOC_GROUP_NULL                 MPI_GROUP_NULL
#define MOC_GROUP_EMPTY                MPI_GROUP_EMPTY
#define MOC_WIN_NULL                   MPI_WIN_NULL
#define MOC_FILE_NULL                  MPI_FILE_NULL
#define MOC_SESSION_NULL               MPI_SESSION_NULL
#define MOC_MESSAGE_NULL               MPI_MESSAGE_NULL
#define MOC_MESSAGE_NO_PROC            MPI_MESSAGE_NO_PROC
#define MOC_INFO_NULL                  MPI_INFO_NULL
#define MOC_INFO_ENV                   MPI_INFO_ENV
#define MOC_ERRHANDLER_NULL            MPI_ERRHANDLER_NULL
#define MOC_ERRORS_ARE_FATAL           MPI_ERRORS_ARE_FATAL
#define MOC_ERRORS_ABORT               MPI_ERRORS_ABORT
#define MOC_ERRORS_RETURN              MPI_ERRORS_RETURN
#define MOC_REQUEST_NULL               MPI_REQUEST_NULL
#define MOC_LONG_LONG                  MPI_LONG_LONG
#define MOC_C_FLOAT_COMPLEX            MPI_C_FLOAT_COMPLEX
#define MOC_BOTTOM                     MPI_BOTTOM
#define MOC_IN_PLACE                   MPI_IN_PLACE
#define MOC_BUFFER_AUTOMATIC           MPI_BUFFER_AUTOMATIC
#define MOC_STATUS_IGNORE              MPI_STATUS_IGNORE
#define MOC_STATUSES_IGNORE            MPI_STATUSES_IGNORE
#define MOC_ARGV_NULL                  MPI_ARGV_NULL
#define MOC_ARGVS_NULL                 MPI_ARGVS_NULL
#define MOC_ERRCODES_IGNORE            MPI_ERRCODES_IGNORE
#define MOC_UNWEIGHTED                 MPI_UNWEIGHTED
#define MOC_WEIGHTS_EMPTY              MPI_WEIGHTS_EMPTY
#define MOC_DISPLACEMENT_CURRENT       MPI_DISPLACEMENT_CURRENT
#define MOC_SUCCESS                    MPI_SUCCESS
#define MOC_ERR_BUFFER                 MPI_ERR_BUFFER
#define MOC_ERR_COUNT                  MPI_ERR_COUNT
#define MOC_ERR_TYPE                   MPI_ERR_TYPE
#define MOC_ERR_TAG                    MPI_ERR_TAG
#define MOC_ERR_COMM                   MPI_ERR_COMM
#define MOC_ERR_RANK                   MPI_ERR_RANK
#define MOC_ERR_REQUEST                MPI_ERR_REQUEST
#define MOC_ERR_ROOT                   MPI_ERR_ROOT
#define MOC_ERR_GROUP                  MPI_ERR_GROUP
#define MOC_ERR_OP                     MPI_ERR_OP
#define MOC_ERR_TOPOLOGY               MPI_ERR_TOPOLOGY
#define MOC_ERR_DIMS                   MPI_ERR_DIMS
#define MOC_ERR_ARG                    MPI_ERR_ARG
#define MOC_ERR_UNKNOWN                MPI_ERR_UNKNOWN
#define MOC_ERR_TRUNCATE               MPI_ERR_TRUNCATE
#define MOC_ERR_OTHER                  MPI_ERR_OTHER
#define MOC_ERR_INTERN                 MPI_ERR_INTERN
#define MOC_ERR_PENDING                MPI_ERR_PENDING
#define MOC_ERR_IN_STATUS              MPI_ERR_IN_STATUS
#define MOC_ERR_ACCESS                 MPI_ERR_ACCESS
#define MOC_ERR_AMODE                  MPI_ERR_AMODE
#define MOC_ERR_ASSERT                 MPI_ERR_ASSERT
#define MOC_ERR_BAD_FILE               MPI_ERR_BAD_FILE
#define MOC_ERR_BASE                   MPI_ERR_BASE
#define MOC_ERR_CONVERSION             MPI_ERR_CONVERSION
#define MOC_ERR_DISP                   MPI_ERR_DISP
#define MOC_ERR_DUP_DATAREP            MPI_ERR_DUP_DATAREP
#define MOC_ERR_FILE_EXISTS            MPI_ERR_FILE_EXISTS
#define MOC_ERR_FILE_IN_USE            MPI_ERR_FILE_IN_USE
#define MOC_ERR_FILE                   MPI_ERR_FILE
#define MOC_ERR_INFO_KEY               MPI_ERR_INFO_KEY
#define MOC_ERR_INFO_NOKEY             MPI_ERR_INFO_NOKEY
#define MOC_ERR_INFO_VALUE             MPI_ERR_INFO_VALUE
#define MOC_ERR_INFO                   MPI_ERR_INFO
#define MOC_ERR_IO                     MPI_ERR_IO
#define MOC_ERR_KEYVAL                 MPI_ERR_KEYVAL
#define MOC_ERR_LOCKTYPE               MPI_ERR_LOCKTYPE
#define MOC_ERR_NAME                   MPI_ERR_NAME
#define MOC_ERR_NO_MEM                 MPI_ERR_NO_MEM
#define MOC_ERR_NOT_SAME               MPI_ERR_NOT_SAME
#define MOC_ERR_NO_SPACE               MPI_ERR_NO_SPACE
#define MOC_ERR_NO_SUCH_FILE           MPI_ERR_NO_SUCH_FILE
#define MOC_ERR_PORT                   MPI_ERR_PORT
#define MOC_ERR_QUOTA                  MPI_ERR_QUOTA
#define MOC_ERR_READ_ONLY              MPI_ERR_READ_ONLY
#define MOC_ERR_RMA_ATTACH             MPI_ERR_RMA_ATTACH
#define MOC_ERR_RMA_CONFLICT           MPI_ERR_RMA_CONFLICT
#define MOC_ERR_RMA_RANGE              MPI_ERR_RMA_RANGE
#define MOC_ERR_RMA_SHARED             MPI_ERR_RMA_SHARED
#define MOC_ERR_RMA_SYNC               MPI_ERR_RMA_SYNC
#define MOC_ERR_SERVICE                MPI_ERR_SERVICE
#define MOC_ERR_SIZE                   MPI_ERR_SIZE
#define MOC_ERR_SPAWN                  MPI_ERR_SPAWN
#define MOC_ERR_UNSUPPORTED_DATAREP    MPI_ERR_UNSUPPORTED_DATAREP
#define MOC_ERR_UNSUPPORTED_OPERATION  MPI_ERR_UNSUPPORTED_OPERATION
#define MOC_ERR_WIN                    MPI_ERR_WIN
#define MOC_ERR_RMA_FLAVOR             MPI_ERR_RMA_FLAVOR
#define MOC_ERR_PROC_ABORTED           MPI_ERR_PROC_ABORTED
#define MOC_ERR_VALUE_TOO_LARGE        MPI_ERR_VALUE_TOO_LARGE
#define MOC_ERR_SESSION                MPI_ERR_SESSION
#define MOC_ERR_ERRHANDLER             MPI_ERR_ERRHANDLER
#define MOC_ERR_ABI                    MPI_ERR_ABI
#define MOC_ERR_LASTCODE               MPI_ERR_LASTCODE
#define MOC_VERSION                    MPI_VERSION
#define MOC_SUBVERSION                 MPI_SUBVERSION
#define MOC_ABI_VERSION                MPI_ABI_VERSION
#define MOC_ABI_SUBVERSION             MPI_ABI_SUBVERSION
#define MOC_MAX_PROCESSOR_NAME         MPI_MAX_PROCESSOR_NAME
#define MOC_MAX_ERROR_STRING           MPI_MAX_ERROR_STRING
#define MOC_MAX_LIBRARY_VERSION_STRING MPI_MAX_LIBRARY_VERSION_STRING
#define MOC_MAX_OBJECT_NAME            MPI_MAX_OBJECT_NAME
#define MOC_MAX_INFO_KEY               MPI_MAX_INFO_KEY
#define MOC_MAX_INFO_VAL               MPI_MAX_INFO_VAL
#define MOC_MAX_PORT_NAME              MPI_MAX_PORT_NAME
#define MOC_MAX_DATAREP_STRING         MPI_MAX_DATAREP_STRING
#define MOC_MAX_STRINGTAG_LEN          MPI_MAX_STRINGTAG_LEN
#define MOC_MAX_PSET_NAME_LEN          MPI_MAX_PSET_NAME_LEN
#define MOC_BSEND_OVERHEAD             MPI_BSEND_OVERHEAD
#define MOC_ANY_SOURCE                 MPI_ANY_SOURCE
#define MOC_ANY_TAG                    MPI_ANY_TAG
#define MOC_PROC_NULL                  MPI_PROC_NULL
#define MOC_ROOT                       MPI_ROOT
#define MOC_UNDEFINED                  MPI_UNDEFINED
#define MOC_THREAD_SINGLE              MPI_THREAD_SINGLE
#define MOC_THREAD_FUNNELED            MPI_THREAD_FUNNELED
#define MOC_THREAD_SERIALIZED          MPI_THREAD_SERIALIZED
#define MOC_THREAD_MULTIPLE            MPI_THREAD_MULTIPLE
#define MOC_F_STATUS_SIZE              MPI_F_STATUS_SIZE
#define MOC_F_SOURCE                   MPI_F_SOURCE
#define MOC_F_TAG                      MPI_F_TAG
#define MOC_F_ERROR                    MPI_F_ERROR
#define MOC_ORDER_C                    MPI_ORDER_C
#define MOC_ORDER_FORTRAN              MPI_ORDER_FORTRAN
#define MOC_DISTRIBUTE_NONE            MPI_DISTRIBUTE_NONE
#define MOC_DISTRIBUTE_BLOCK           MPI_DISTRIBUTE_BLOCK
#define MOC_DISTRIBUTE_CYCLIC          MPI_DISTRIBUTE_CYCLIC
#define MOC_DISTRIBUTE_DFLT_DARG       MPI_DISTRIBUTE_DFLT_DARG
#define MOC_COMBINER_NAMED             MPI_COMBINER_NAMED
#define MOC_COMBINER_DUP               MPI_COMBINER_DUP
#define MOC_COMBINER_CONTIGUOUS        MPI_COMBINER_CONTIGUOUS
#define MOC_COMBINER_VECTOR            MPI_COMBINER_VECTOR
#define MOC_COMBINER_HVECTOR           MPI_COMBINER_HVECTOR
#define MOC_COMBINER_INDEXED           MPI_COMBINER_INDEXED
#define MOC_COMBINER_HINDEXED          MPI_COMBINER_HINDEXED
#define MOC_COMBINER_INDEXED_BLOCK     MPI_COMBINER_INDEXED_BLOCK
#define MOC_COMBINER_HINDEXED_BLOCK    MPI_COMBINER_HINDEXED_BLOCK
#define MOC_COMBINER_STRUCT            MPI_COMBINER_STRUCT
#define MOC_COMBINER_SUBARRAY          MPI_COMBINER_SUBARRAY
#define MOC_COMBINER_DARRAY            MPI_COMBINER_DARRAY
#define MOC_COMBINER_F90_REAL          MPI_COMBINER_F90_REAL
#define MOC_COMBINER_F90_COMPLEX       MPI_COMBINER_F90_COMPLEX
#define MOC_COMBINER_F90_INTEGER       MPI_COMBINER_F90_INTEGER
#define MOC_COMBINER_RESIZED           MPI_COMBINER_RESIZED
#define MOC_COMBINER_VALUE_INDEX       MPI_COMBINER_VALUE_INDEX
#define MOC_TYPECLASS_INTEGER          MPI_TYPECLASS_INTEGER
#define MOC_TYPECLASS_REAL             MPI_TYPECLASS_REAL
#define MOC_TYPECLASS_COMPLEX          MPI_TYPECLASS_COMPLEX
#define MOC_IDENT                      MPI_IDENT
#define MOC_CONGRUENT                  MPI_CONGRUENT
#define MOC_SIMILAR                    MPI_SIMILAR
#define MOC_UNEQUAL                    MPI_UNEQUAL
#define MOC_CART                       MPI_CART
#define MOC_GRAPH                      MPI_GRAPH
#define MOC_DIST_GRAPH                 MPI_DIST_GRAPH
#define MOC_COMM_TYPE_SHARED           MPI_COMM_TYPE_SHARED
#define MOC_COMM_TYPE_HW_UNGUIDED      MPI_COMM_TYPE_HW_UNGUIDED
#define MOC_COMM_TYPE_HW_GUIDED        MPI_COMM_TYPE_HW_GUIDED
#define MOC_COMM_TYPE_RESOURCE_GUIDED  MPI_COMM_TYPE_RESOURCE_GUIDED
#define MOC_KEYVAL_INVALID             MPI_KEYVAL_INVALID
#define MOC_TAG_UB                     MPI_TAG_UB
#define MOC_IO                         MPI_IO
#define MOC_HOST                       MPI_HOST
#define MOC_WTIME_IS_GLOBAL            MPI_WTIME_IS_GLOBAL
#define MOC_APPNUM                     MPI_APPNUM
#define MOC_LASTUSEDCODE               MPI_LASTUSEDCODE
#define MOC_UNIVERSE_SIZE              MPI_UNIVERSE_SIZE
#define MOC_LOCK_EXCLUSIVE             MPI_LOCK_EXCLUSIVE
#define MOC_LOCK_SHARED                MPI_LOCK_SHARED
#define MOC_WIN_FLAVOR_CREATE          MPI_WIN_FLAVOR_CREATE
#define MOC_WIN_FLAVOR_ALLOCATE        MPI_WIN_FLAVOR_ALLOCATE
#define MOC_WIN_FLAVOR_DYNAMIC         MPI_WIN_FLAVOR_DYNAMIC
#define MOC_WIN_FLAVOR_SHARED          MPI_WIN_FLAVOR_SHARED
#define MOC_WIN_UNIFIED                MPI_WIN_UNIFIED
#define MOC_WIN_SEPARATE               MPI_WIN_SEPARATE
#define MOC_WIN_BASE                   MPI_WIN_BASE
#define MOC_WIN_DISP_UNIT              MPI_WIN_DISP_UNIT
#define MOC_WIN_SIZE                   MPI_WIN_SIZE
#define MOC_WIN_CREATE_FLAVOR          MPI_WIN_CREATE_FLAVOR
#define MOC_WIN_MODEL                  MPI_WIN_MODEL
#define MOC_MODE_APPEND                MPI_MODE_APPEND
#define MOC_MODE_CREATE                MPI_MODE_CREATE
#define MOC_MODE_DELETE_ON_CLOSE       MPI_MODE_DELETE_ON_CLOSE
#define MOC_MODE_EXCL                  MPI_MODE_EXCL
#define MOC_MODE_RDONLY                MPI_MODE_RDONLY
#define MOC_MODE_RDWR                  MPI_MODE_RDWR
#define MOC_MODE_SEQUENTIAL            MPI_MODE_SEQUENTIAL
#define MOC_MODE_UNIQUE_OPEN           MPI_MODE_UNIQUE_OPEN
#define MOC_MODE_WRONLY                MPI_MODE_WRONLY
#define MOC_MODE_NOCHECK               MPI_MODE_NOCHECK
#define MOC_MODE_NOPRECEDE             MPI_MODE_NOPRECEDE
#define MOC_MODE_NOPUT                 MPI_MODE_NOPUT
#define MOC_MODE_NOSTORE               MPI_MODE_NOSTORE
#define MOC_MODE_NOSUCCEED             MPI_MODE_NOSUCCEED
#define MOC_SEEK_CUR                   MPI_SEEK_CUR
#define MOC_SEEK_END                   MPI_SEEK_END
#define MOC_SEEK_SET                   MPI_SEEK_SET

#ifdef __cplusplus
}
#endif

#endif
