# Starts, prints and exits as a stand-alone program of newlib's does: it fetches its arguments by
# DMA, runs its stop instruction on the stack, and patches its exit status into its own code.
        .text
        .globl _start
_start: stqr    $6,store_base
        wrch    $MFC_LSA,$4
        rotqbyi $5,$4,4
        wrch    $MFC_EAH,$5
        rotqbyi $5,$4,8
        wrch    $MFC_EAL,$5
        rotqbyi $5,$4,12
        wrch    $MFC_Size,$5
        il      $5,0
        wrch    $MFC_TagID,$5
        il      $5,0x40
        wrch    $MFC_Cmd,$5
        il      $5,1
        wrch    $MFC_WrTagMask,$5
        wrch    $MFC_WrTagUpdate,$5
        rdch    $5,$MFC_RdTagStat

        ai      $1,$4,-64
        lqd     $5,0($4)                # puts(argv[1])
        rotqbyi $5,$5,4
        stqa    $5,argument
        lqa     $5,call
        stqd    $5,32($1)
        ai      $5,$1,32
        sync
        bisl    $0,$5

        lqa     $5,end                  # exit(argc)
        or      $5,$5,$3
        stqa    $5,end
        sync
        br      end
        .align 4
end:    stop    0x2000
        .long   0, 0, 0

        .data
        .align 4
call:   .long   0x2100, argument + (25 << 24)
        nop
        bi      $0
argument:
        .space  16
store_base:
        .space  16
