# Times blocking DMA for `moc calibrate`. An order is five words in the inbound mailbox: how many
# times, the opcode, the size and the effective address. The answer is the ticks that they took.

        .text
        .align 3
        .globl _start
_start:
        ila     $10,0x8000              # the buffer
        il      $11,0                   # the tag
        il      $12,1                   # its mask
        il      $13,2                   # "when all its commands have ended"
        wrch    $MFC_WrTagMask,$12
.Lorder:
        rdch    $3,$SPU_RdInMbox
        rdch    $4,$SPU_RdInMbox
        rdch    $5,$SPU_RdInMbox
        rdch    $6,$SPU_RdInMbox
        rdch    $7,$SPU_RdInMbox
        hbrr    .Lrepeat,.Ltransfer
        il      $8,-1
        wrch    $SPU_WrDec,$8
.Ltransfer:
        wrch    $MFC_LSA,$10
        wrch    $MFC_EAH,$6
        wrch    $MFC_EAL,$7
        wrch    $MFC_Size,$5
        wrch    $MFC_TagID,$11
        wrch    $MFC_Cmd,$4
        ai      $3,$3,-1
        wrch    $MFC_WrTagUpdate,$13
        rdch    $9,$MFC_RdTagStat
.Lrepeat:
        brnz    $3,.Ltransfer
        rdch    $9,$SPU_RdDec
        sf      $9,$9,$8
        wrch    $SPU_WrOutIntrMbox,$9
        br      .Lorder
