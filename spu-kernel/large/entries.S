// Where compiled code enters the cache and the overlays. Of the registers that a program may keep
// a value in, these change only that of their result.

// void *NAME(void *pointer): the look-up that the compiler otherwise writes in line.
.macro LOOKUP name, table
        .section .text.\name,"ax",@progbits
        .align 3
        .globl \name
        .type \name,@function
\name:
        rotmi   $75,$3,4-LINE_BITS
        hbr     1f,$0
        rotmi   $76,$3,4-LOCAL_BITS
        lnop
        ila     $77,(1<<(LOCAL_BITS-LINE_BITS+4))-16
        ila     $78,\table
        ila     $79,(1<<LOCAL_BITS)-1
        xor     $75,$75,$76
        and     $75,$75,$77
        lqx     $75,$75,$78
        xor     $3,$3,$75
        clgt    $76,$3,$79
        brnz    $76,2f
1:      bi      $0
2:      xor     $3,$3,$75
        br      \name\()_miss
        .size \name,.-\name
.endm

        LOOKUP __moc_cache_read, __moc_cache_readable
        LOOKUP __moc_cache_write, __moc_cache_writable

        .section .text.__moc_overlay_call,"ax",@progbits
        .align 3
        .globl __moc_overlay_jump, __moc_overlay_return, __moc_overlay_call
        .type __moc_overlay_jump,@function
        .type __moc_overlay_return,@function
        .type __moc_overlay_call,@function
// A branch to offset $79 in another part of a long function. $78 is that part, or its stub.
__moc_overlay_jump:
        ila     $75,__moc_stubs_start
        ila     $76,__moc_stubs_end
        sf      $76,$75,$76
        sf      $75,$75,$78
        clgt    $75,$76,$75
        a       $76,$78,$79
        biz     $75,$76
        br      1f
        .size __moc_overlay_jump,.-__moc_overlay_jump
// A return to an overlay that has left. Words 1 and 2 of the link are its stub and the place in it.
__moc_overlay_return:
        rotqbyi $78,$0,4
        rotqbyi $79,$0,8
        br      1f
        .size __moc_overlay_return,.-__moc_overlay_return
// A call of one, from its stub, whose second word $78 points to.
__moc_overlay_call:
        ai      $78,$78,-4
        il      $79,0
1:      stqd    $0,16($1)
        stqd    $1,-64($1)
        ai      $1,$1,-64
        stqd    $3,32($1)
        stqd    $79,48($1)
        ori     $3,$78,0
        brsl    $0,__moc_overlay_load
        lqd     $79,48($1)
        a       $78,$3,$79
        lqd     $3,32($1)
        lqd     $0,80($1)
        ai      $1,$1,64
        sync
        bi      $78
        .size __moc_overlay_call,.-__moc_overlay_call

        .section .text.__moc_deep_call,"ax",@progbits
        .align 3
        .globl __moc_deep_call
        .type __moc_deep_call,@function
// Takes the place of a call of the function in __moc_deep_target, and makes that call from as high in
// the stack as it can. Each frame here has 64 bytes. The lower ones keep $3, and the upper one what
// __moc_stack_out has given.
__moc_deep_call:
        stqd    $0,16($1)
        stqd    $1,-64($1)
        ai      $1,$1,-64
        stqd    $3,32($1)
        ai      $3,$1,64
        brsl    $0,__moc_stack_out
        ori     $77,$3,0
        lqd     $3,32($1)
        ilhu    $79,0x0405
        iohl    $79,0x0607
        shufb   $78,$77,$77,$79         // the size, in every word
        a       $1,$1,$78
        ai      $79,$1,64
        stqd    $79,0($1)
        stqd    $77,32($1)
        stqd    $78,48($1)
        lqa     $79,__moc_deep_target
        bisl    $0,$79
        lqd     $77,32($1)
        lqd     $78,48($1)
        ai      $79,$1,64
        sf      $1,$78,$1
        stqd    $79,0($1)               // until the frames between are back
        stqd    $3,32($1)
        ori     $3,$77,0
        brsl    $0,__moc_stack_in
        lqd     $3,32($1)
        lqd     $0,80($1)
        ai      $1,$1,64
        bi      $0
        .size __moc_deep_call,.-__moc_deep_call
