/* Addresses for programs that do their own DMA. */
#ifndef _MOC_MOC_SPE_H
#define _MOC_MOC_SPE_H

#include <stddef.h>
#include <stdint.h>
#include <sys/cdefs.h>

__BEGIN_DECLS

/* After a variable's name: it stays in the local store in the large model too, where DMA can reach it. */
#define MOC_LOCAL __attribute__((__section__(".bss.local"), __aligned__(16)))

/* The effective address of the local store of a rank of MPI_COMM_WORLD, or 0 if that rank is not
 * an SPE of this Cell. A variable of that rank is at this address plus its own. */
uint64_t moc_ls_base(int rank);

/* Allocates zeroed main storage, aligned to 128 bytes, and returns its effective address, or 0 if
 * there is no room. Any SPE of the job may reach it by DMA, and free it. */
uint64_t moc_ea_malloc(size_t size);

/* Frees what moc_ea_malloc gave. Freeing 0 does nothing. */
void moc_ea_free(uint64_t address);

__END_DECLS

#endif
