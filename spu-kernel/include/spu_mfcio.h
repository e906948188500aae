/* The memory flow controller: DMA, mailboxes, signals, events and the decrementer.
 *
 * These are the names of IBM's "C/C++ Language Extensions for Cell Broadband Engine Architecture".
 * A program that also calls MPI must leave tags 28 to 31 and signal 2 to it.
 * In the large model, tags 20 to 27 are the software cache's. */
#ifndef _SPU_MFCIO_H
#define _SPU_MFCIO_H

#include <stdint.h>
#include <spu_intrinsics.h>
#include <sys/cdefs.h>

/* One transfer of a DMA list. */
typedef struct mfc_list_element {
    uint64_t notify : 1; /* stall after this element */
    uint64_t reserved : 16;
    uint64_t size : 15;
    uint64_t eal : 32;
} mfc_list_element_t;

#define MFC_MIN_DMA_SIZE_SHIFT 4
#define MFC_MAX_DMA_SIZE_SHIFT 14
#define MFC_MIN_DMA_SIZE (1 << MFC_MIN_DMA_SIZE_SHIFT)
#define MFC_MAX_DMA_SIZE (1 << MFC_MAX_DMA_SIZE_SHIFT)
#define MFC_MIN_DMA_SIZE_MASK (MFC_MIN_DMA_SIZE - 1)
#define MFC_MAX_DMA_SIZE_MASK (MFC_MAX_DMA_SIZE - 1)
#define MFC_MIN_DMA_LIST_ELEMENTS 1
#define MFC_MAX_DMA_LIST_ELEMENTS 2048
#define MFC_MIN_DMA_LIST_SIZE (MFC_MIN_DMA_LIST_ELEMENTS * 8)
#define MFC_MAX_DMA_LIST_SIZE (MFC_MAX_DMA_LIST_ELEMENTS * 8)

/* Commands. A fence orders one after the earlier ones of its tag; a barrier, the later ones too. */
#define MFC_BARRIER_ENABLE 0x01
#define MFC_FENCE_ENABLE 0x02
#define MFC_LIST_ENABLE 0x04
#define MFC_RESULT_ENABLE 0x10

#define MFC_PUT_CMD 0x20
#define MFC_PUTB_CMD 0x21
#define MFC_PUTF_CMD 0x22
#define MFC_PUTL_CMD 0x24
#define MFC_PUTLB_CMD 0x25
#define MFC_PUTLF_CMD 0x26
#define MFC_PUTR_CMD 0x30
#define MFC_PUTRB_CMD 0x31
#define MFC_PUTRF_CMD 0x32
#define MFC_PUTRL_CMD 0x34
#define MFC_PUTRLB_CMD 0x35
#define MFC_PUTRLF_CMD 0x36
#define MFC_GET_CMD 0x40
#define MFC_GETB_CMD 0x41
#define MFC_GETF_CMD 0x42
#define MFC_GETL_CMD 0x44
#define MFC_GETLB_CMD 0x45
#define MFC_GETLF_CMD 0x46
#define MFC_SDCRT_CMD 0x80
#define MFC_SDCRTST_CMD 0x81
#define MFC_SDCRZ_CMD 0x89
#define MFC_SDCRST_CMD 0x8d
#define MFC_SDCRF_CMD 0x8f
#define MFC_SNDSIG_CMD 0xa0
#define MFC_SNDSIGB_CMD 0xa1
#define MFC_SNDSIGF_CMD 0xa2
#define MFC_PUTLLUC_CMD 0xb0
#define MFC_PUTLLC_CMD 0xb4
#define MFC_PUTQLLUC_CMD 0xb8
#define MFC_BARRIER_CMD 0xc0
#define MFC_EIEIO_CMD 0xc8
#define MFC_SYNC_CMD 0xcc
#define MFC_GETLLAR_CMD 0xd0

/* A command with its transfer class and replacement class. */
#define MFC_CMD_WORD(tid, rid, cmd) ((tid) << 24 | (rid) << 16 | (cmd))

#define MFC_TAG_UPDATE_IMMEDIATE 0
#define MFC_TAG_UPDATE_ANY 1
#define MFC_TAG_UPDATE_ALL 2

/* Bits of the atomic status. MFC_PUTLLC_STATUS is set if the reservation was lost. */
#define MFC_PUTLLC_STATUS 1
#define MFC_PUTLLUC_STATUS 2
#define MFC_GETLLAR_STATUS 4

#define MFC_TAG_STATUS_UPDATE_EVENT 0x0001
#define MFC_LIST_STALL_NOTIFY_EVENT 0x0002
#define MFC_COMMAND_QUEUE_AVAILABLE_EVENT 0x0008
#define MFC_IN_MBOX_AVAILABLE_EVENT 0x0010
#define MFC_DECREMENTER_EVENT 0x0020
#define MFC_OUT_INTR_MBOX_AVAILABLE_EVENT 0x0040
#define MFC_OUT_MBOX_AVAILABLE_EVENT 0x0080
#define MFC_SIGNAL_NOTIFY_2_EVENT 0x0100
#define MFC_SIGNAL_NOTIFY_1_EVENT 0x0200
#define MFC_LLR_LOST_EVENT 0x0400
#define MFC_PRIV_ATTN_EVENT 0x0800
#define MFC_MULTI_SRC_SYNC_EVENT 0x1000

/* Effective addresses. */
#define mfc_ea2h(ea) ((uint32_t)((uint64_t)(ea) >> 32))
#define mfc_ea2l(ea) ((uint32_t)(ea))
#define mfc_hl2ea(high, low) ((uint64_t)(uint32_t)(high) << 32 | (uint32_t)(low))
#define mfc_ceil128(value) (((value) + 127) & ~127)

__SPU_INLINE void __mfc(const volatile void *__ls, uint64_t __address, uint32_t __size, uint32_t __tag,
                        uint32_t __command)
{
    spu_mfcdma64(__ls, mfc_ea2h(__address), mfc_ea2l(__address), __size, __tag, __command);
}

#define __mfc_dma(CMD, ls, ea, size, tag, tid, rid) \
    __mfc((const volatile void *)(ls), (uint64_t)(ea), size, tag, MFC_CMD_WORD(tid, rid, MFC_##CMD##_CMD))

/* (ls, ea, size, tag, tid, rid) */
#define mfc_put(...) __mfc_dma(PUT, __VA_ARGS__)
#define mfc_putb(...) __mfc_dma(PUTB, __VA_ARGS__)
#define mfc_putf(...) __mfc_dma(PUTF, __VA_ARGS__)
#define mfc_get(...) __mfc_dma(GET, __VA_ARGS__)
#define mfc_getb(...) __mfc_dma(GETB, __VA_ARGS__)
#define mfc_getf(...) __mfc_dma(GETF, __VA_ARGS__)

/* (ls, ea, list, list_size, tag, tid, rid): only the high word of ea counts. */
#define __mfc_list(CMD, ls, ea, list, ...) \
    __mfc_dma(CMD, ls, mfc_hl2ea(mfc_ea2h(ea), list), __VA_ARGS__)
#define mfc_putl(...) __mfc_list(PUTL, __VA_ARGS__)
#define mfc_putlb(...) __mfc_list(PUTLB, __VA_ARGS__)
#define mfc_putlf(...) __mfc_list(PUTLF, __VA_ARGS__)
#define mfc_getl(...) __mfc_list(GETL, __VA_ARGS__)
#define mfc_getlb(...) __mfc_list(GETLB, __VA_ARGS__)
#define mfc_getlf(...) __mfc_list(GETLF, __VA_ARGS__)

/* Atomic commands, on one line of 128 bytes. */
#define mfc_getllar(ls, ea, tid, rid) __mfc_dma(GETLLAR, ls, ea, 128, 0, tid, rid)
#define mfc_putllc(ls, ea, tid, rid) __mfc_dma(PUTLLC, ls, ea, 128, 0, tid, rid)
#define mfc_putlluc(ls, ea, tid, rid) __mfc_dma(PUTLLUC, ls, ea, 128, 0, tid, rid)
#define mfc_putqlluc(ls, ea, tag, tid, rid) __mfc_dma(PUTQLLUC, ls, ea, 128, tag, tid, rid)
#define mfc_read_atomic_status() spu_readch(MFC_RdAtomicStat)
#define mfc_stat_atomic_status() spu_readchcnt(MFC_RdAtomicStat)

/* Signals to other SPEs, and ordering. */
#define mfc_sndsig(ls, ea, tag, tid, rid) __mfc_dma(SNDSIG, ls, ea, 4, tag, tid, rid)
#define mfc_sndsigb(ls, ea, tag, tid, rid) __mfc_dma(SNDSIGB, ls, ea, 4, tag, tid, rid)
#define mfc_sndsigf(ls, ea, tag, tid, rid) __mfc_dma(SNDSIGF, ls, ea, 4, tag, tid, rid)
#define mfc_barrier(tag) __mfc_dma(BARRIER, 0, 0, 0, tag, 0, 0)
#define mfc_eieio(tag, tid, rid) __mfc_dma(EIEIO, 0, 0, 0, tag, tid, rid)
#define mfc_sync(tag) __mfc_dma(SYNC, 0, 0, 0, tag, 0, 0)
#define mfc_write_multi_src_sync_request() spu_writech(MFC_WrMSSyncReq, 0)
#define mfc_stat_multi_src_sync_request() spu_readchcnt(MFC_WrMSSyncReq)

/* (ea, size, tag, tid, rid): the PPE's cache. */
#define mfc_sdcrt(...) __mfc_dma(SDCRT, 0, __VA_ARGS__)
#define mfc_sdcrtst(...) __mfc_dma(SDCRTST, 0, __VA_ARGS__)
#define mfc_sdcrz(...) __mfc_dma(SDCRZ, 0, __VA_ARGS__)
#define mfc_sdcrst(...) __mfc_dma(SDCRST, 0, __VA_ARGS__)
#define mfc_sdcrf(...) __mfc_dma(SDCRF, 0, __VA_ARGS__)

/* Completion. */
#define mfc_stat_cmd_queue() spu_readchcnt(MFC_Cmd)
#define mfc_write_tag_mask(mask) spu_writech(MFC_WrTagMask, mask)
#define mfc_read_tag_mask() spu_readch(MFC_RdTagMask)
#define mfc_write_tag_update(condition) spu_writech(MFC_WrTagUpdate, condition)
#define mfc_write_tag_update_immediate() mfc_write_tag_update(MFC_TAG_UPDATE_IMMEDIATE)
#define mfc_write_tag_update_any() mfc_write_tag_update(MFC_TAG_UPDATE_ANY)
#define mfc_write_tag_update_all() mfc_write_tag_update(MFC_TAG_UPDATE_ALL)
#define mfc_stat_tag_update() spu_readchcnt(MFC_WrTagUpdate)
#define mfc_read_tag_status() spu_readch(MFC_RdTagStat)
#define mfc_read_tag_status_immediate() spu_mfcstat(MFC_TAG_UPDATE_IMMEDIATE)
#define mfc_read_tag_status_any() spu_mfcstat(MFC_TAG_UPDATE_ANY)
#define mfc_read_tag_status_all() spu_mfcstat(MFC_TAG_UPDATE_ALL)
#define mfc_stat_tag_status() spu_readchcnt(MFC_RdTagStat)
#define mfc_read_list_stall_status() spu_readch(MFC_RdListStallStat)
#define mfc_stat_list_stall_status() spu_readchcnt(MFC_RdListStallStat)
#define mfc_write_list_stall_ack(tag) spu_writech(MFC_WrListStallAck, tag)

/* Signals, mailboxes, the decrementer, events and interrupts. */
#define spu_read_signal1() spu_readch(SPU_RdSigNotify1)
#define spu_stat_signal1() spu_readchcnt(SPU_RdSigNotify1)
#define spu_read_signal2() spu_readch(SPU_RdSigNotify2)
#define spu_stat_signal2() spu_readchcnt(SPU_RdSigNotify2)
#define spu_read_in_mbox() spu_readch(SPU_RdInMbox)
#define spu_stat_in_mbox() spu_readchcnt(SPU_RdInMbox)
#define spu_write_out_mbox(data) spu_writech(SPU_WrOutMbox, data)
#define spu_stat_out_mbox() spu_readchcnt(SPU_WrOutMbox)
#define spu_write_out_intr_mbox(data) spu_writech(SPU_WrOutIntrMbox, data)
#define spu_stat_out_intr_mbox() spu_readchcnt(SPU_WrOutIntrMbox)
#define spu_read_decrementer() spu_readch(SPU_RdDec)
#define spu_write_decrementer(count) spu_writech(SPU_WrDec, count)
#define spu_read_event_status() spu_readch(SPU_RdEventStat)
#define spu_stat_event_status() spu_readchcnt(SPU_RdEventStat)
#define spu_write_event_mask(mask) spu_writech(SPU_WrEventMask, mask)
#define spu_write_event_ack(events) spu_writech(SPU_WrEventAck, events)
#define spu_read_event_mask() spu_readch(SPU_RdEventMask)
#define spu_read_machine_status() spu_readch(SPU_RdMachStat)
#define spu_write_srr0(address) spu_writech(SPU_WrSRR0, address)
#define spu_read_srr0() spu_readch(SPU_RdSRR0)

/* Keeps interrupts off between the two calls, and then restores them. */
__SPU_INLINE uint32_t mfc_begin_critical_section(void)
{
    uint32_t __status = spu_read_machine_status();
    spu_idisable();
    return __status;
}

__SPU_INLINE void mfc_end_critical_section(uint32_t __status)
{
    if (__status & 1)
        spu_ienable();
}

/* The tag manager. It never hands out MPI's tags. A release returns 0 or MFC_TAG_INVALID. */
#define MFC_TAG_VALID 0x00000000
#define MFC_TAG_INVALID 0xffffffff
__BEGIN_DECLS
uint32_t mfc_tag_reserve(void);
uint32_t mfc_tag_release(uint32_t __tag);
uint32_t mfc_multi_tag_reserve(uint32_t __count);
uint32_t mfc_multi_tag_release(uint32_t __first, uint32_t __count);
__END_DECLS

#endif
