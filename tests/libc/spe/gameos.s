# Prints and exits as a program for the PS3's GameOS does, through the mailboxes.
        .text
        .globl _start
_start: ila     $3,arguments
        wrch    $SPU_WrOutMbox,$3
        ilhu    $3,0x0100
        wrch    $SPU_WrOutIntrMbox,$3
        rdch    $3,$SPU_RdInMbox        # the event's delivery
        rdch    $3,$SPU_RdInMbox        # the length of the text, which is the exit status
        wrch    $SPU_WrOutMbox,$3
        stop    0x102

        .data
        .align 4
arguments:
        .long   format, 0, 0, 0
        .long   -5, 0, 0, 0
        .long   1, 2, 0, 0
format: .asciz  "%d %llx\n"
