/* Mailboxes, signals and proxy DMA through the areas of spe_ps_area_get. Reads and writes wait. */
#ifndef _CBE_MFC_H
#define _CBE_MFC_H

#include <cbea_map.h>

#define MFC_PUT_CMD 0x20
#define MFC_PUTB_CMD 0x21
#define MFC_PUTF_CMD 0x22
#define MFC_GET_CMD 0x40
#define MFC_GETB_CMD 0x41
#define MFC_GETF_CMD 0x42
#define MFC_SNDSIG_CMD 0xa0
#define MFC_SNDSIGB_CMD 0xa1
#define MFC_SNDSIGF_CMD 0xa2

#define MFC_MIN_DMA_SIZE 16
#define MFC_MAX_DMA_SIZE 16384

#define __CBE_INLINE static __inline__ __attribute__((__unused__))
#define __CBE_CONTROL volatile spe_spu_control_area_t *
#define __CBE_COMMANDS volatile spe_mfc_command_area_t *

__CBE_INLINE unsigned _spe_out_mbox_status(__CBE_CONTROL area) { return area->SPU_Mbox_Stat & 0xff; }
__CBE_INLINE unsigned _spe_in_mbox_status(__CBE_CONTROL area) { return area->SPU_Mbox_Stat >> 8 & 0xff; }
__CBE_INLINE unsigned _spe_out_intr_mbox_status(__CBE_CONTROL area) { return area->SPU_Mbox_Stat >> 16 & 0xff; }

__CBE_INLINE unsigned _spe_out_mbox_read(__CBE_CONTROL area)
{
    while (!_spe_out_mbox_status(area)) {}
    __sync_synchronize();
    return area->SPU_Out_Mbox;
}

__CBE_INLINE void _spe_in_mbox_write(__CBE_CONTROL area, unsigned word)
{
    while (!_spe_in_mbox_status(area)) {}
    __sync_synchronize();
    area->SPU_In_Mbox = word;
}

__CBE_INLINE void _spe_sig_notify_1_write(volatile spe_sig_notify_1_area_t *area, unsigned word)
{
    area->SPU_Sig_Notify_1 = word;
}

__CBE_INLINE void _spe_sig_notify_2_write(volatile spe_sig_notify_2_area_t *area, unsigned word)
{
    area->SPU_Sig_Notify_2 = word;
}

__CBE_INLINE void _spe_mfc_dma(__CBE_COMMANDS area, unsigned local, __UINT64_TYPE__ effective, unsigned bytes,
                               unsigned tag, unsigned transfer_class, unsigned replacement_class, unsigned command)
{
    do {
        area->MFC_LSA = local;
        area->MFC_EAH = (unsigned)(effective >> 32);
        area->MFC_EAL = (unsigned)effective;
        area->MFC_Size_Tag = bytes << 16 | tag;
        area->MFC_ClassID_CMD = transfer_class << 24 | replacement_class << 16 | command;
        __sync_synchronize();
    } while (area->MFC_CMDStatus & 3);
}

#define _spe_mfc_put(...) _spe_mfc_dma(__VA_ARGS__, MFC_PUT_CMD)
#define _spe_mfc_putb(...) _spe_mfc_dma(__VA_ARGS__, MFC_PUTB_CMD)
#define _spe_mfc_putf(...) _spe_mfc_dma(__VA_ARGS__, MFC_PUTF_CMD)
#define _spe_mfc_get(...) _spe_mfc_dma(__VA_ARGS__, MFC_GET_CMD)
#define _spe_mfc_getb(...) _spe_mfc_dma(__VA_ARGS__, MFC_GETB_CMD)
#define _spe_mfc_getf(...) _spe_mfc_dma(__VA_ARGS__, MFC_GETF_CMD)

__CBE_INLINE void _spe_mfc_write_tag_mask(__CBE_COMMANDS area, unsigned mask) { area->Prxy_QueryMask = mask; }
__CBE_INLINE unsigned _spe_mfc_read_tag_status_immediate(__CBE_COMMANDS area) { return area->Prxy_TagStatus; }

__CBE_INLINE unsigned _spe_mfc_read_tag_status_any(__CBE_COMMANDS area)
{
    while (!area->Prxy_TagStatus && area->Prxy_QueryMask) {}
    return area->Prxy_TagStatus;
}

__CBE_INLINE unsigned _spe_mfc_read_tag_status_all(__CBE_COMMANDS area)
{
    while (area->Prxy_TagStatus != area->Prxy_QueryMask) {}
    return area->Prxy_TagStatus;
}

#endif
