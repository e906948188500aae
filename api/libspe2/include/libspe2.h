/* The SPE runtime management library, version 2. A call that fails returns -1 or null, and sets errno. */
#ifndef _LIBSPE2_H
#define _LIBSPE2_H

#include <errno.h>
#include <libspe2-types.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

int spe_cpu_info_get(int question, int cpu_node);

spe_context_ptr_t spe_context_create(unsigned int flags, spe_gang_context_ptr_t gang);
spe_context_ptr_t spe_context_create_affinity(unsigned int flags, spe_context_ptr_t neighbor,
                                              spe_gang_context_ptr_t gang);
int spe_context_destroy(spe_context_ptr_t spe);
spe_gang_context_ptr_t spe_gang_context_create(unsigned int flags);
int spe_gang_context_destroy(spe_gang_context_ptr_t gang);

spe_program_handle_t *spe_image_open(const char *path);
int spe_image_close(spe_program_handle_t *program);
int spe_program_load(spe_context_ptr_t spe, spe_program_handle_t *program);

/* Returns 0 when the program has exited, or the code of a stop that is the program's own. */
int spe_context_run(spe_context_ptr_t spe, unsigned int *entry, unsigned int flags, void *argp, void *envp,
                    spe_stop_info_t *stop);
int spe_stop_info_read(spe_context_ptr_t spe, spe_stop_info_t *stop);

/* A handler serves the stop 0x2100 + number. It is an int (void *local_store, unsigned int npc). */
int spe_callback_handler_register(void *handler, unsigned int number, unsigned int mode);
int spe_callback_handler_deregister(unsigned int number);
void *spe_callback_handler_query(unsigned int number);

spe_event_handler_ptr_t spe_event_handler_create(void);
int spe_event_handler_destroy(spe_event_handler_ptr_t handler);
int spe_event_handler_register(spe_event_handler_ptr_t handler, spe_event_unit_t *event);
int spe_event_handler_deregister(spe_event_handler_ptr_t handler, spe_event_unit_t *event);
int spe_event_wait(spe_event_handler_ptr_t handler, spe_event_unit_t *events, int most, int milliseconds);

/* Proxy DMA. A get goes to the local store. Tags are below 16. */
#define __SPE_MFCIO(name)                                                                       \
    int spe_mfcio_##name(spe_context_ptr_t spe, unsigned int ls, void *ea, unsigned int size, \
                         unsigned int tag, unsigned int tid, unsigned int rid)
__SPE_MFCIO(put);
__SPE_MFCIO(putb);
__SPE_MFCIO(putf);
__SPE_MFCIO(get);
__SPE_MFCIO(getb);
__SPE_MFCIO(getf);
int spe_mfcio_tag_status_read(spe_context_ptr_t spe, unsigned int mask, unsigned int behavior,
                              unsigned int *status);
int spe_mssync_start(spe_context_ptr_t spe);
int spe_mssync_status(spe_context_ptr_t spe);

/* Reads and writes return how many words they have moved, and statuses how many could be. */
int spe_out_mbox_read(spe_context_ptr_t spe, unsigned int *words, int count);
int spe_out_mbox_status(spe_context_ptr_t spe);
int spe_in_mbox_write(spe_context_ptr_t spe, unsigned int *words, int count, unsigned int behavior);
int spe_in_mbox_status(spe_context_ptr_t spe);
int spe_out_intr_mbox_read(spe_context_ptr_t spe, unsigned int *words, int count, unsigned int behavior);
int spe_out_intr_mbox_status(spe_context_ptr_t spe);
int spe_signal_write(spe_context_ptr_t spe, unsigned int signal_register, unsigned int word);

void *spe_ls_area_get(spe_context_ptr_t spe);
int spe_ls_size_get(spe_context_ptr_t spe);
void *spe_ps_area_get(spe_context_ptr_t spe, enum ps_area area);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
