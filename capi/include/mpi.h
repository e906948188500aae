/* mpi.h: MOC's MPI, on the MPI 5.0 standard ABI.
 *
 * It has every type and constant of that ABI, and declares the calls that work.
 *
 * Generated from the table of calls: do not edit.
 */
#ifndef MOC_MPI_H
#define MOC_MPI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Basic types */
typedef intptr_t MPI_Aint;
typedef int64_t MPI_Offset;
typedef int64_t MPI_Count;
typedef int MPI_Fint;

typedef struct {
    int MPI_SOURCE;
    int MPI_TAG;
    int MPI_ERROR;
    int MPI_internal[5];
} MPI_Status;

/* Versions of the standard and of its ABI */
#define MPI_VERSION                    5
#define MPI_SUBVERSION                 0
#define MPI_ABI_VERSION                1
#define MPI_ABI_SUBVERSION             0

/* Room that the caller provides, in bytes */
#define MPI_MAX_PROCESSOR_NAME         256
#define MPI_MAX_ERROR_STRING           512
#define MPI_MAX_LIBRARY_VERSION_STRING 8192
#define MPI_MAX_OBJECT_NAME            128
#define MPI_MAX_INFO_KEY               256
#define MPI_MAX_INFO_VAL               1024
#define MPI_MAX_PORT_NAME              1024
#define MPI_MAX_DATAREP_STRING         128
#define MPI_MAX_STRINGTAG_LEN          1024
#define MPI_MAX_PSET_NAME_LEN          1024
#define MPI_BSEND_OVERHEAD             512

/* In place of a rank, a tag or a count */
enum {
    MPI_ANY_SOURCE = -1,
    MPI_ANY_TAG = -2,
    MPI_PROC_NULL = -3,
    MPI_ROOT = -4,
    MPI_UNDEFINED = -32766
};

/* Levels of thread support */
enum {
    MPI_THREAD_SINGLE = 0,
    MPI_THREAD_FUNNELED = 1024,
    MPI_THREAD_SERIALIZED = 2048,
    MPI_THREAD_MULTIPLE = 4096
};

/* A status as an array of MPI_Fint */
enum {
    MPI_F_STATUS_SIZE = 8,
    MPI_F_SOURCE = 0,
    MPI_F_TAG = 1,
    MPI_F_ERROR = 2
};

/* Datatypes: arrays */
enum {
    MPI_ORDER_C = 12,
    MPI_ORDER_FORTRAN = 15,
    MPI_DISTRIBUTE_NONE = 16,
    MPI_DISTRIBUTE_BLOCK = 17,
    MPI_DISTRIBUTE_CYCLIC = 18,
    MPI_DISTRIBUTE_DFLT_DARG = 19
};

/* Datatypes: how one was made */
enum {
    MPI_COMBINER_NAMED = 101,
    MPI_COMBINER_DUP = 102,
    MPI_COMBINER_CONTIGUOUS = 103,
    MPI_COMBINER_VECTOR = 104,
    MPI_COMBINER_HVECTOR = 105,
    MPI_COMBINER_INDEXED = 106,
    MPI_COMBINER_HINDEXED = 107,
    MPI_COMBINER_INDEXED_BLOCK = 108,
    MPI_COMBINER_HINDEXED_BLOCK = 109,
    MPI_COMBINER_STRUCT = 110,
    MPI_COMBINER_SUBARRAY = 111,
    MPI_COMBINER_DARRAY = 112,
    MPI_COMBINER_F90_REAL = 113,
    MPI_COMBINER_F90_COMPLEX = 114,
    MPI_COMBINER_F90_INTEGER = 115,
    MPI_COMBINER_RESIZED = 116,
    MPI_COMBINER_VALUE_INDEX = 117
};

/* Datatypes: classes */
enum {
    MPIX_TYPECLASS_LOGICAL = 191,
    MPI_TYPECLASS_INTEGER = 192,
    MPI_TYPECLASS_REAL = 193,
    MPI_TYPECLASS_COMPLEX = 194
};

/* Communicators: results of a comparison */
enum {
    MPI_IDENT = 201,
    MPI_CONGRUENT = 202,
    MPI_SIMILAR = 203,
    MPI_UNEQUAL = 204
};

/* Communicators: topologies */
enum {
    MPI_CART = 211,
    MPI_GRAPH = 212,
    MPI_DIST_GRAPH = 213
};

/* Communicators: ways to split */
enum {
    MPI_COMM_TYPE_SHARED = 221,
    MPI_COMM_TYPE_HW_UNGUIDED = 222,
    MPI_COMM_TYPE_HW_GUIDED = 223,
    MPI_COMM_TYPE_RESOURCE_GUIDED = 224
};

/* Communicators: attribute keys */
enum {
    MPI_KEYVAL_INVALID = 0,
    MPI_TAG_UB = 501,
    MPI_IO = 502,
    MPI_HOST = 503,
    MPI_WTIME_IS_GLOBAL = 504,
    MPI_APPNUM = 505,
    MPI_LASTUSEDCODE = 506,
    MPI_UNIVERSE_SIZE = 507
};

/* Windows: locks, flavours, memory models and attribute keys */
enum {
    MPI_LOCK_EXCLUSIVE = 301,
    MPI_LOCK_SHARED = 302,
    MPI_WIN_FLAVOR_CREATE = 311,
    MPI_WIN_FLAVOR_ALLOCATE = 312,
    MPI_WIN_FLAVOR_DYNAMIC = 313,
    MPI_WIN_FLAVOR_SHARED = 314,
    MPI_WIN_UNIFIED = 321,
    MPI_WIN_SEPARATE = 322,
    MPI_WIN_BASE = 601,
    MPI_WIN_DISP_UNIT = 602,
    MPI_WIN_SIZE = 603,
    MPI_WIN_CREATE_FLAVOR = 604,
    MPI_WIN_MODEL = 605
};

/* Mode bits of files and windows */
enum {
    MPI_MODE_APPEND = 1,
    MPI_MODE_CREATE = 2,
    MPI_MODE_DELETE_ON_CLOSE = 4,
    MPI_MODE_EXCL = 8,
    MPI_MODE_RDONLY = 16,
    MPI_MODE_RDWR = 32,
    MPI_MODE_SEQUENTIAL = 64,
    MPI_MODE_UNIQUE_OPEN = 128,
    MPI_MODE_WRONLY = 256,
    MPI_MODE_NOCHECK = 1024,
    MPI_MODE_NOPRECEDE = 2048,
    MPI_MODE_NOPUT = 4096,
    MPI_MODE_NOSTORE = 8192,
    MPI_MODE_NOSUCCEED = 16384
};

/* Files: where a seek starts */
enum {
    MPI_SEEK_CUR = 401,
    MPI_SEEK_END = 402,
    MPI_SEEK_SET = 403
};

/* Tools: errors */
enum {
    MPI_T_ERR_CANNOT_INIT = 1001,
    MPI_T_ERR_NOT_ACCESSIBLE = 1002,
    MPI_T_ERR_NOT_INITIALIZED = 1003,
    MPI_T_ERR_NOT_SUPPORTED = 1004,
    MPI_T_ERR_MEMORY = 1005,
    MPI_T_ERR_INVALID = 1006,
    MPI_T_ERR_INVALID_INDEX = 1007,
    MPI_T_ERR_INVALID_ITEM = 1008,
    MPI_T_ERR_INVALID_SESSION = 1009,
    MPI_T_ERR_INVALID_HANDLE = 1010,
    MPI_T_ERR_INVALID_NAME = 1011,
    MPI_T_ERR_OUT_OF_HANDLES = 1012,
    MPI_T_ERR_OUT_OF_SESSIONS = 1013,
    MPI_T_ERR_CVAR_SET_NOT_NOW = 1014,
    MPI_T_ERR_CVAR_SET_NEVER = 1015,
    MPI_T_ERR_PVAR_NO_WRITE = 1016,
    MPI_T_ERR_PVAR_NO_STARTSTOP = 1017,
    MPI_T_ERR_PVAR_NO_ATOMIC = 1018
};

/* Tools: what a callback must be safe against */
typedef enum MPI_T_cb_safety {
    MPI_T_CB_REQUIRE_NONE = 0,
    MPI_T_CB_REQUIRE_MPI_RESTRICTED = 3,
    MPI_T_CB_REQUIRE_THREAD_SAFE = 15,
    MPI_T_CB_REQUIRE_ASYNC_SIGNAL_SAFE = 63
} MPI_T_cb_safety;

/* Tools: the order of a source's events */
typedef enum MPI_T_source_order {
    MPI_T_SOURCE_ORDERED = 1,
    MPI_T_SOURCE_UNORDERED = 2
} MPI_T_source_order;

/* Tools: a variable's audience */
enum {
    MPI_T_VERBOSITY_USER_BASIC = 9,
    MPI_T_VERBOSITY_USER_DETAIL = 10,
    MPI_T_VERBOSITY_USER_ALL = 12,
    MPI_T_VERBOSITY_TUNER_BASIC = 17,
    MPI_T_VERBOSITY_TUNER_DETAIL = 18,
    MPI_T_VERBOSITY_TUNER_ALL = 20,
    MPI_T_VERBOSITY_MPIDEV_BASIC = 33,
    MPI_T_VERBOSITY_MPIDEV_DETAIL = 34,
    MPI_T_VERBOSITY_MPIDEV_ALL = 36
};

/* Tools: the object that a variable belongs to */
enum {
    MPI_T_BIND_NO_OBJECT = 1,
    MPI_T_BIND_MPI_COMM = 2,
    MPI_T_BIND_MPI_DATATYPE = 3,
    MPI_T_BIND_MPI_ERRHANDLER = 4,
    MPI_T_BIND_MPI_FILE = 5,
    MPI_T_BIND_MPI_GROUP = 6,
    MPI_T_BIND_MPI_OP = 7,
    MPI_T_BIND_MPI_REQUEST = 8,
    MPI_T_BIND_MPI_WIN = 9,
    MPI_T_BIND_MPI_MESSAGE = 10,
    MPI_T_BIND_MPI_INFO = 11,
    MPI_T_BIND_MPI_SESSION = 12
};

/* Tools: where a control variable may be set */
enum {
    MPI_T_SCOPE_CONSTANT = 1,
    MPI_T_SCOPE_READONLY = 2,
    MPI_T_SCOPE_LOCAL = 3,
    MPI_T_SCOPE_GROUP = 4,
    MPI_T_SCOPE_GROUP_EQ = 5,
    MPI_T_SCOPE_ALL = 6,
    MPI_T_SCOPE_ALL_EQ = 7
};

/* Tools: what a performance variable measures */
enum {
    MPI_T_PVAR_CLASS_STATE = 1,
    MPI_T_PVAR_CLASS_LEVEL = 2,
    MPI_T_PVAR_CLASS_SIZE = 3,
    MPI_T_PVAR_CLASS_PERCENTAGE = 4,
    MPI_T_PVAR_CLASS_HIGHWATERMARK = 5,
    MPI_T_PVAR_CLASS_LOWWATERMARK = 6,
    MPI_T_PVAR_CLASS_COUNTER = 7,
    MPI_T_PVAR_CLASS_AGGREGATE = 8,
    MPI_T_PVAR_CLASS_TIMER = 9,
    MPI_T_PVAR_CLASS_GENERIC = 10
};

/* Error classes */
enum {
    MPI_SUCCESS = 0,
    MPI_ERR_BUFFER = 1,
    MPI_ERR_COUNT = 2,
    MPI_ERR_TYPE = 3,
    MPI_ERR_TAG = 4,
    MPI_ERR_COMM = 5,
    MPI_ERR_RANK = 6,
    MPI_ERR_REQUEST = 7,
    MPI_ERR_ROOT = 8,
    MPI_ERR_GROUP = 9,
    MPI_ERR_OP = 10,
    MPI_ERR_TOPOLOGY = 11,
    MPI_ERR_DIMS = 12,
    MPI_ERR_ARG = 13,
    MPI_ERR_UNKNOWN = 14,
    MPI_ERR_TRUNCATE = 15,
    MPI_ERR_OTHER = 16,
    MPI_ERR_INTERN = 17,
    MPI_ERR_PENDING = 18,
    MPI_ERR_IN_STATUS = 19,
    MPI_ERR_ACCESS = 20,
    MPI_ERR_AMODE = 21,
    MPI_ERR_ASSERT = 22,
    MPI_ERR_BAD_FILE = 23,
    MPI_ERR_BASE = 24,
    MPI_ERR_CONVERSION = 25,
    MPI_ERR_DISP = 26,
    MPI_ERR_DUP_DATAREP = 27,
    MPI_ERR_FILE_EXISTS = 28,
    MPI_ERR_FILE_IN_USE = 29,
    MPI_ERR_FILE = 30,
    MPI_ERR_INFO_KEY = 31,
    MPI_ERR_INFO_NOKEY = 32,
    MPI_ERR_INFO_VALUE = 33,
    MPI_ERR_INFO = 34,
    MPI_ERR_IO = 35,
    MPI_ERR_KEYVAL = 36,
    MPI_ERR_LOCKTYPE = 37,
    MPI_ERR_NAME = 38,
    MPI_ERR_NO_MEM = 39,
    MPI_ERR_NOT_SAME = 40,
    MPI_ERR_NO_SPACE = 41,
    MPI_ERR_NO_SUCH_FILE = 42,
    MPI_ERR_PORT = 43,
    MPI_ERR_QUOTA = 44,
    MPI_ERR_READ_ONLY = 45,
    MPI_ERR_RMA_ATTACH = 46,
    MPI_ERR_RMA_CONFLICT = 47,
    MPI_ERR_RMA_RANGE = 48,
    MPI_ERR_RMA_SHARED = 49,
    MPI_ERR_RMA_SYNC = 50,
    MPI_ERR_SERVICE = 51,
    MPI_ERR_SIZE = 52,
    MPI_ERR_SPAWN = 53,
    MPI_ERR_UNSUPPORTED_DATAREP = 54,
    MPI_ERR_UNSUPPORTED_OPERATION = 55,
    MPI_ERR_WIN = 56,
    MPI_ERR_RMA_FLAVOR = 57,
    MPI_ERR_PROC_ABORTED = 58,
    MPI_ERR_VALUE_TOO_LARGE = 59,
    MPI_ERR_SESSION = 60,
    MPI_ERR_ERRHANDLER = 61,
    MPI_ERR_ABI = 62,
    MPI_ERR_LASTCODE = 16383
};

/* Handles */
typedef struct MPI_ABI_Datatype *MPI_Datatype;
#define MPI_DATATYPE_NULL              ((MPI_Datatype)0x200)
#define MPI_CHAR                       ((MPI_Datatype)0x243)
#define MPI_SIGNED_CHAR                ((MPI_Datatype)0x244)
#define MPI_UNSIGNED_CHAR              ((MPI_Datatype)0x245)
#define MPI_SHORT                      ((MPI_Datatype)0x208)
#define MPI_UNSIGNED_SHORT             ((MPI_Datatype)0x20c)
#define MPI_INT                        ((MPI_Datatype)0x209)
#define MPI_UNSIGNED                   ((MPI_Datatype)0x20d)
#define MPI_LONG                       ((MPI_Datatype)0x20a)
#define MPI_UNSIGNED_LONG              ((MPI_Datatype)0x20e)
#define MPI_LONG_LONG                  ((MPI_Datatype)0x20b)
#define MPI_UNSIGNED_LONG_LONG         ((MPI_Datatype)0x20f)
#define MPI_INT8_T                     ((MPI_Datatype)0x240)
#define MPI_UINT8_T                    ((MPI_Datatype)0x241)
#define MPI_INT16_T                    ((MPI_Datatype)0x248)
#define MPI_UINT16_T                   ((MPI_Datatype)0x249)
#define MPI_INT32_T                    ((MPI_Datatype)0x250)
#define MPI_UINT32_T                   ((MPI_Datatype)0x251)
#define MPI_INT64_T                    ((MPI_Datatype)0x258)
#define MPI_UINT64_T                   ((MPI_Datatype)0x259)
#define MPI_AINT                       ((MPI_Datatype)0x201)
#define MPI_COUNT                      ((MPI_Datatype)0x202)
#define MPI_OFFSET                     ((MPI_Datatype)0x203)
#define MPI_INTEGER                    ((MPI_Datatype)0x219)
#define MPI_INTEGER1                   ((MPI_Datatype)0x2c1)
#define MPI_INTEGER2                   ((MPI_Datatype)0x2c9)
#define MPI_INTEGER4                   ((MPI_Datatype)0x2d1)
#define MPI_INTEGER8                   ((MPI_Datatype)0x2d9)
#define MPI_FLOAT                      ((MPI_Datatype)0x210)
#define MPI_DOUBLE                     ((MPI_Datatype)0x214)
#define MPI_LONG_DOUBLE                ((MPI_Datatype)0x220)
#define MPI_REAL                       ((MPI_Datatype)0x21a)
#define MPI_DOUBLE_PRECISION           ((MPI_Datatype)0x21c)
#define MPI_REAL4                      ((MPI_Datatype)0x2d2)
#define MPI_REAL8                      ((MPI_Datatype)0x2da)
#define MPI_C_FLOAT_COMPLEX            ((MPI_Datatype)0x212)
#define MPI_CXX_FLOAT_COMPLEX          ((MPI_Datatype)0x213)
#define MPI_C_DOUBLE_COMPLEX           ((MPI_Datatype)0x216)
#define MPI_CXX_DOUBLE_COMPLEX         ((MPI_Datatype)0x217)
#define MPI_C_LONG_DOUBLE_COMPLEX      ((MPI_Datatype)0x224)
#define MPI_CXX_LONG_DOUBLE_COMPLEX    ((MPI_Datatype)0x225)
#define MPI_COMPLEX                    ((MPI_Datatype)0x21b)
#define MPI_DOUBLE_COMPLEX             ((MPI_Datatype)0x21d)
#define MPI_COMPLEX8                   ((MPI_Datatype)0x2db)
#define MPI_COMPLEX16                  ((MPI_Datatype)0x2e3)
#define MPI_C_BOOL                     ((MPI_Datatype)0x238)
#define MPI_CXX_BOOL                   ((MPI_Datatype)0x239)
#define MPI_LOGICAL                    ((MPI_Datatype)0x218)
#define MPI_LOGICAL1                   ((MPI_Datatype)0x2c0)
#define MPI_LOGICAL2                   ((MPI_Datatype)0x2c8)
#define MPI_LOGICAL4                   ((MPI_Datatype)0x2d0)
#define MPI_LOGICAL8                   ((MPI_Datatype)0x2d8)
#define MPI_BYTE                       ((MPI_Datatype)0x247)
#define MPI_SHORT_INT                  ((MPI_Datatype)0x22c)
#define MPI_2INT                       ((MPI_Datatype)0x22b)
#define MPI_LONG_INT                   ((MPI_Datatype)0x22a)
#define MPI_FLOAT_INT                  ((MPI_Datatype)0x228)
#define MPI_DOUBLE_INT                 ((MPI_Datatype)0x229)
#define MPI_LONG_DOUBLE_INT            ((MPI_Datatype)0x22d)
#define MPI_2INTEGER                   ((MPI_Datatype)0x232)
#define MPI_PACKED                     ((MPI_Datatype)0x207)
#define MPI_WCHAR                      ((MPI_Datatype)0x23c)
#define MPI_CHARACTER                  ((MPI_Datatype)0x21e)
#define MPI_2REAL                      ((MPI_Datatype)0x230)
#define MPI_2DOUBLE_PRECISION          ((MPI_Datatype)0x231)
#define MPI_REAL2                      ((MPI_Datatype)0x2ca)
#define MPI_COMPLEX4                   ((MPI_Datatype)0x2d3)
#define MPI_LOGICAL16                  ((MPI_Datatype)0x2e0)
#define MPI_INTEGER16                  ((MPI_Datatype)0x2e1)
#define MPI_REAL16                     ((MPI_Datatype)0x2e2)
#define MPI_COMPLEX32                  ((MPI_Datatype)0x2eb)

typedef struct MPI_ABI_Op *MPI_Op;
#define MPI_OP_NULL                    ((MPI_Op)0x20)
#define MPI_SUM                        ((MPI_Op)0x21)
#define MPI_MIN                        ((MPI_Op)0x22)
#define MPI_MAX                        ((MPI_Op)0x23)
#define MPI_PROD                       ((MPI_Op)0x24)
#define MPI_BAND                       ((MPI_Op)0x28)
#define MPI_BOR                        ((MPI_Op)0x29)
#define MPI_BXOR                       ((MPI_Op)0x2a)
#define MPI_LAND                       ((MPI_Op)0x30)
#define MPI_LOR                        ((MPI_Op)0x31)
#define MPI_LXOR                       ((MPI_Op)0x32)
#define MPI_MINLOC                     ((MPI_Op)0x38)
#define MPI_MAXLOC                     ((MPI_Op)0x39)
#define MPI_REPLACE                    ((MPI_Op)0x3c)
#define MPI_NO_OP                      ((MPI_Op)0x3d)

typedef struct MPI_ABI_Comm *MPI_Comm;
#define MPI_COMM_NULL                  ((MPI_Comm)0x100)
#define MPI_COMM_WORLD                 ((MPI_Comm)0x101)
#define MPI_COMM_SELF                  ((MPI_Comm)0x102)

typedef struct MPI_ABI_Group *MPI_Group;
#define MPI_GROUP_NULL                 ((MPI_Group)0x108)
#define MPI_GROUP_EMPTY                ((MPI_Group)0x109)

typedef struct MPI_ABI_Win *MPI_Win;
#define MPI_WIN_NULL                   ((MPI_Win)0x110)

typedef struct MPI_ABI_File *MPI_File;
#define MPI_FILE_NULL                  ((MPI_File)0x118)

typedef struct MPI_ABI_Session *MPI_Session;
#define MPI_SESSION_NULL               ((MPI_Session)0x120)

typedef struct MPI_ABI_Message *MPI_Message;
#define MPI_MESSAGE_NULL               ((MPI_Message)0x128)
#define MPI_MESSAGE_NO_PROC            ((MPI_Message)0x129)

typedef struct MPI_ABI_Info *MPI_Info;
#define MPI_INFO_NULL                  ((MPI_Info)0x130)
#define MPI_INFO_ENV                   ((MPI_Info)0x131)

typedef struct MPI_ABI_Errhandler *MPI_Errhandler;
#define MPI_ERRHANDLER_NULL            ((MPI_Errhandler)0x140)
#define MPI_ERRORS_ARE_FATAL           ((MPI_Errhandler)0x141)
#define MPI_ERRORS_ABORT               ((MPI_Errhandler)0x142)
#define MPI_ERRORS_RETURN              ((MPI_Errhandler)0x143)

typedef struct MPI_ABI_Request *MPI_Request;
#define MPI_REQUEST_NULL               ((MPI_Request)0x180)

typedef struct MPI_ABI_T_enum *MPI_T_enum;
#define MPI_T_ENUM_NULL                ((MPI_T_enum)0x0)

typedef struct MPI_ABI_T_cvar_handle *MPI_T_cvar_handle;
#define MPI_T_CVAR_HANDLE_NULL         ((MPI_T_cvar_handle)0x0)

typedef struct MPI_ABI_T_pvar_handle *MPI_T_pvar_handle;
#define MPI_T_PVAR_HANDLE_NULL         ((MPI_T_pvar_handle)0x0)
#define MPI_T_PVAR_ALL_HANDLES         ((MPI_T_pvar_handle)0x1)

typedef struct MPI_ABI_T_pvar_session *MPI_T_pvar_session;
#define MPI_T_PVAR_SESSION_NULL        ((MPI_T_pvar_session)0x0)

typedef struct MPI_ABI_T_event_registration *MPI_T_event_registration;

typedef struct MPI_ABI_T_event_instance *MPI_T_event_instance;

/* Values with a special meaning */
#define MPI_BOTTOM                     ((void *)0)
#define MPI_IN_PLACE                   ((void *)1)
#define MPI_BUFFER_AUTOMATIC           ((void *)2)
#define MPI_STATUS_IGNORE              ((MPI_Status *)0)
#define MPI_STATUSES_IGNORE            ((MPI_Status *)0)
#define MPI_ARGV_NULL                  ((char **)0)
#define MPI_ARGVS_NULL                 ((char ***)0)
#define MPI_ERRCODES_IGNORE            ((int *)0)
#define MPI_UNWEIGHTED                 ((int *)10)
#define MPI_WEIGHTS_EMPTY              ((int *)11)
#define MPI_DISPLACEMENT_CURRENT       ((MPI_Offset)-1)
#define MPI_LONG_LONG_INT              MPI_LONG_LONG
#define MPI_C_COMPLEX                  MPI_C_FLOAT_COMPLEX

/* Functions that a program hands to the library */
typedef void MPI_User_function(void *, void *, int *, MPI_Datatype *);
typedef void MPI_User_function_c(void *, void *, MPI_Count *, MPI_Datatype *);
typedef int MPI_Grequest_query_function(void *, MPI_Status *);
typedef int MPI_Grequest_free_function(void *);
typedef int MPI_Grequest_cancel_function(void *, int);
typedef int MPI_Copy_function(MPI_Comm, int, void *, void *, void *, int *);
#define MPI_NULL_COPY_FN               ((MPI_Copy_function *)0)
#define MPI_DUP_FN                     ((MPI_Copy_function *)1)
typedef int MPI_Delete_function(MPI_Comm, int, void *, void *);
#define MPI_NULL_DELETE_FN             ((MPI_Delete_function *)0)
typedef int MPI_Comm_copy_attr_function(MPI_Comm, int, void *, void *, void *, int *);
#define MPI_COMM_NULL_COPY_FN          ((MPI_Comm_copy_attr_function *)0)
#define MPI_COMM_DUP_FN                ((MPI_Comm_copy_attr_function *)1)
typedef int MPI_Comm_delete_attr_function(MPI_Comm, int, void *, void *);
#define MPI_COMM_NULL_DELETE_FN        ((MPI_Comm_delete_attr_function *)0)
typedef int MPI_Type_copy_attr_function(MPI_Datatype, int, void *, void *, void *, int *);
#define MPI_TYPE_NULL_COPY_FN          ((MPI_Type_copy_attr_function *)0)
#define MPI_TYPE_DUP_FN                ((MPI_Type_copy_attr_function *)1)
typedef int MPI_Type_delete_attr_function(MPI_Datatype, int, void *, void *);
#define MPI_TYPE_NULL_DELETE_FN        ((MPI_Type_delete_attr_function *)0)
typedef int MPI_Win_copy_attr_function(MPI_Win, int, void *, void *, void *, int *);
#define MPI_WIN_NULL_COPY_FN           ((MPI_Win_copy_attr_function *)0)
#define MPI_WIN_DUP_FN                 ((MPI_Win_copy_attr_function *)1)
typedef int MPI_Win_delete_attr_function(MPI_Win, int, void *, void *);
#define MPI_WIN_NULL_DELETE_FN         ((MPI_Win_delete_attr_function *)0)
typedef int MPI_Datarep_extent_function(MPI_Datatype, MPI_Aint *, void *);
typedef int MPI_Datarep_conversion_function(void *, MPI_Datatype, int, void *, MPI_Offset, void *);
#define MPI_CONVERSION_FN_NULL         ((MPI_Datarep_conversion_function *)0)
typedef int MPI_Datarep_conversion_function_c(void *, MPI_Datatype, MPI_Count, void *, MPI_Offset, void *);
#define MPI_CONVERSION_FN_NULL_C       ((MPI_Datarep_conversion_function_c *)0)
typedef void MPI_Comm_errhandler_function(MPI_Comm *, int *, ...);
typedef MPI_Comm_errhandler_function MPI_Comm_errhandler_fn;
typedef void MPI_File_errhandler_function(MPI_File *, int *, ...);
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;
typedef void MPI_Win_errhandler_function(MPI_Win *, int *, ...);
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef void MPI_Session_errhandler_function(MPI_Session *, int *, ...);
typedef MPI_Session_errhandler_function MPI_Session_errhandler_fn;
typedef void MPI_T_event_cb_function(MPI_T_event_instance, MPI_T_event_registration, MPI_T_cb_safety, void *);
typedef void MPI_T_event_free_cb_function(MPI_T_event_registration, MPI_T_cb_safety, void *);
typedef void MPI_T_event_dropped_cb_function(MPI_Count, MPI_T_event_registration, int, MPI_T_cb_safety, void *);

/* Calls */
int MPI_Init(int *argc, char ***argv);
int MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int MPI_Initialized(int *flag);
int MPI_Finalize(void);
int MPI_Finalized(int *flag);
int MPI_Abort(MPI_Comm comm, int errorcode);
int MPI_Query_thread(int *provided);
int MPI_Is_thread_main(int *flag);
int MPI_Get_version(int *version, int *subversion);
int MPI_Get_library_version(char *version, int *resultlen);
int MPI_Abi_get_version(int *abi_major, int *abi_minor);
int MPI_Get_processor_name(char *name, int *resultlen);
double MPI_Wtime(void);
double MPI_Wtick(void);
int MPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler);
int MPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler);
int MPI_Errhandler_free(MPI_Errhandler *errhandler);
int MPI_Error_class(int errorcode, int *errorclass);
int MPI_Error_string(int errorcode, char *string, int *resultlen);
int MPI_Comm_rank(MPI_Comm comm, int *rank);
int MPI_Comm_size(MPI_Comm comm, int *size);
int MPI_Type_size(MPI_Datatype datatype, int *size);
int MPI_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count);
int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm);
int MPI_Ssend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm);
int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request);
int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request);
int MPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status);
int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request);
int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status);
int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status);
int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status);
int MPI_Wait(MPI_Request *request, MPI_Status *status);
int MPI_Waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status);
int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses);
int MPI_Waitsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[], MPI_Status *array_of_statuses);
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status);
int MPI_Testany(int count, MPI_Request array_of_requests[], int *indx, int *flag, MPI_Status *status);
int MPI_Testall(int count, MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses);
int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[], MPI_Status *array_of_statuses);
int MPI_Request_free(MPI_Request *request);
int MPI_Barrier(MPI_Comm comm);
int MPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm);
int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm);
int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm);
int MPI_Comm_toint(MPI_Comm comm);
int MPI_Errhandler_toint(MPI_Errhandler errhandler);
int MPI_File_toint(MPI_File file);
int MPI_Group_toint(MPI_Group group);
int MPI_Info_toint(MPI_Info info);
int MPI_Message_toint(MPI_Message message);
int MPI_Op_toint(MPI_Op op);
int MPI_Request_toint(MPI_Request request);
int MPI_Session_toint(MPI_Session session);
int MPI_Type_toint(MPI_Datatype datatype);
int MPI_Win_toint(MPI_Win win);
MPI_Comm MPI_Comm_fromint(int value);
MPI_Errhandler MPI_Errhandler_fromint(int value);
MPI_File MPI_File_fromint(int value);
MPI_Group MPI_Group_fromint(int value);
MPI_Info MPI_Info_fromint(int value);
MPI_Message MPI_Message_fromint(int value);
MPI_Op MPI_Op_fromint(int value);
MPI_Request MPI_Request_fromint(int value);
MPI_Session MPI_Session_fromint(int value);
MPI_Datatype MPI_Type_fromint(int value);
MPI_Win MPI_Win_fromint(int value);

/* The same calls, for a tool that redefines those above */
int PMPI_Init(int *argc, char ***argv);
int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int PMPI_Initialized(int *flag);
int PMPI_Finalize(void);
int PMPI_Finalized(int *flag);
int PMPI_Abort(MPI_Comm comm, int errorcode);
int PMPI_Query_thread(int *provided);
int PMPI_Is_thread_main(int *flag);
int PMPI_Get_version(int *version, int *subversion);
int PMPI_Get_library_version(char *version, int *resultlen);
int PMPI_Abi_get_version(int *abi_major, int *abi_minor);
int PMPI_Get_processor_name(char *name, int *resultlen);
double PMPI_Wtime(void);
double PMPI_Wtick(void);
int PMPI_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler errhandler);
int PMPI_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *errhandler);
int PMPI_Errhandler_free(MPI_Errhandler *errhandler);
int PMPI_Error_class(int errorcode, int *errorclass);
int PMPI_Error_string(int errorcode, char *string, int *resultlen);
int PMPI_Comm_rank(MPI_Comm comm, int *rank);
int PMPI_Comm_size(MPI_Comm comm, int *size);
int PMPI_Type_size(MPI_Datatype datatype, int *size);
int PMPI_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count);
int PMPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm);
int PMPI_Ssend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm);
int PMPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request);
int PMPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm, MPI_Request *request);
int PMPI_Recv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Status *status);
int PMPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request);
int PMPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status);
int PMPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status);
int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status);
int PMPI_Wait(MPI_Request *request, MPI_Status *status);
int PMPI_Waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status);
int PMPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses);
int PMPI_Waitsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[], MPI_Status *array_of_statuses);
int PMPI_Test(MPI_Request *request, int *flag, MPI_Status *status);
int PMPI_Testany(int count, MPI_Request array_of_requests[], int *indx, int *flag, MPI_Status *status);
int PMPI_Testall(int count, MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses);
int PMPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[], MPI_Status *array_of_statuses);
int PMPI_Request_free(MPI_Request *request);
int PMPI_Barrier(MPI_Comm comm);
int PMPI_Bcast(void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm);
int PMPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm);
int PMPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm);
int PMPI_Comm_toint(MPI_Comm comm);
int PMPI_Errhandler_toint(MPI_Errhandler errhandler);
int PMPI_File_toint(MPI_File file);
int PMPI_Group_toint(MPI_Group group);
int PMPI_Info_toint(MPI_Info info);
int PMPI_Message_toint(MPI_Message message);
int PMPI_Op_toint(MPI_Op op);
int PMPI_Request_toint(MPI_Request request);
int PMPI_Session_toint(MPI_Session session);
int PMPI_Type_toint(MPI_Datatype datatype);
int PMPI_Win_toint(MPI_Win win);
MPI_Comm PMPI_Comm_fromint(int value);
MPI_Errhandler PMPI_Errhandler_fromint(int value);
MPI_File PMPI_File_fromint(int value);
MPI_Group PMPI_Group_fromint(int value);
MPI_Info PMPI_Info_fromint(int value);
MPI_Message PMPI_Message_fromint(int value);
MPI_Op PMPI_Op_fromint(int value);
MPI_Request PMPI_Request_fromint(int value);
MPI_Session PMPI_Session_fromint(int value);
MPI_Datatype PMPI_Type_fromint(int value);
MPI_Win PMPI_Win_fromint(int value);

/* Conversions to and from MPI_Fint, which the ABI leaves out */
static __inline int PMPI_Status_c2f(const MPI_Status *c_status, MPI_Fint *f_status)
{
    __builtin_memcpy(f_status, c_status, sizeof *c_status);
    return MPI_SUCCESS;
}

static __inline int PMPI_Status_f2c(const MPI_Fint *f_status, MPI_Status *c_status)
{
    __builtin_memcpy(c_status, f_status, sizeof *c_status);
    return MPI_SUCCESS;
}

#define MPI_Status_c2f                 PMPI_Status_c2f
#define MPI_Status_f2c                 PMPI_Status_f2c
#define MPI_Comm_c2f                   MPI_Comm_toint
#define PMPI_Comm_c2f                  PMPI_Comm_toint
#define MPI_Errhandler_c2f             MPI_Errhandler_toint
#define PMPI_Errhandler_c2f            PMPI_Errhandler_toint
#define MPI_File_c2f                   MPI_File_toint
#define PMPI_File_c2f                  PMPI_File_toint
#define MPI_Group_c2f                  MPI_Group_toint
#define PMPI_Group_c2f                 PMPI_Group_toint
#define MPI_Info_c2f                   MPI_Info_toint
#define PMPI_Info_c2f                  PMPI_Info_toint
#define MPI_Message_c2f                MPI_Message_toint
#define PMPI_Message_c2f               PMPI_Message_toint
#define MPI_Op_c2f                     MPI_Op_toint
#define PMPI_Op_c2f                    PMPI_Op_toint
#define MPI_Request_c2f                MPI_Request_toint
#define PMPI_Request_c2f               PMPI_Request_toint
#define MPI_Session_c2f                MPI_Session_toint
#define PMPI_Session_c2f               PMPI_Session_toint
#define MPI_Type_c2f                   MPI_Type_toint
#define PMPI_Type_c2f                  PMPI_Type_toint
#define MPI_Win_c2f                    MPI_Win_toint
#define PMPI_Win_c2f                   PMPI_Win_toint
#define MPI_Comm_f2c                   MPI_Comm_fromint
#define PMPI_Comm_f2c                  PMPI_Comm_fromint
#define MPI_Errhandler_f2c             MPI_Errhandler_fromint
#define PMPI_Errhandler_f2c            PMPI_Errhandler_fromint
#define MPI_File_f2c                   MPI_File_fromint
#define PMPI_File_f2c                  PMPI_File_fromint
#define MPI_Group_f2c                  MPI_Group_fromint
#define PMPI_Group_f2c                 PMPI_Group_fromint
#define MPI_Info_f2c                   MPI_Info_fromint
#define PMPI_Info_f2c                  PMPI_Info_fromint
#define MPI_Message_f2c                MPI_Message_fromint
#define PMPI_Message_f2c               PMPI_Message_fromint
#define MPI_Op_f2c                     MPI_Op_fromint
#define PMPI_Op_f2c                    PMPI_Op_fromint
#define MPI_Request_f2c                MPI_Request_fromint
#define PMPI_Request_f2c               PMPI_Request_fromint
#define MPI_Session_f2c                MPI_Session_fromint
#define PMPI_Session_f2c               PMPI_Session_fromint
#define MPI_Type_f2c                   MPI_Type_fromint
#define PMPI_Type_f2c                  PMPI_Type_fromint
#define MPI_Win_f2c                    MPI_Win_fromint
#define PMPI_Win_f2c                   PMPI_Win_fromint

#ifdef __cplusplus
}
#endif

#endif
