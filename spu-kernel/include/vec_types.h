/* The vector types, under the name that IBM's SDK gave their header. */
#include <spu_internals.h>
