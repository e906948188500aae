# The first-level interrupt handler. It keeps the registers that a call may change, in a frame
# below the 2000 bytes that the interrupted function may use without having one.

        .equ    RED_ZONE, 2048
        .equ    FRAME, RED_ZONE + 16 * 80 + 32

        .macro  each_register operation
        .irp    n, 0,2,3,4,5,6,7,8,9
        \operation $\n, -RED_ZONE - 16 * (\n + 1)($sp)
        .endr
        .irp    tens, 1,2,3,4,5,6,7
        .irp    n, 0,1,2,3,4,5,6,7,8,9
        \operation $\tens\n, -RED_ZONE - 16 * (\tens\n + 1)($sp)
        .endr
        .endr
        .endm

        .section .interrupt,"ax",@progbits
        .globl  __moc_flih
        .type   __moc_flih,@function
__moc_flih:
        each_register stqd
        il      $2, -FRAME
        stqx    $sp, $sp, $2
        a       $sp, $sp, $2
        brsl    $0, __moc_dispatch_events
        il      $2, FRAME
        a       $sp, $sp, $2
        each_register lqd
        irete
        .size   __moc_flih, .-__moc_flih
