# The entry point, and the two routines that need the stack pointer itself.
#
# Word 0 of $1 is the stack pointer. Word 1 is the room between it and the heap.

        .section .text._start,"ax",@progbits
        .align 3
        .globl _start
        .type _start,@function
# $3 to $5 hold the arguments of main. Word 2 of $6 is the top of the stack, or zero.
_start:
        rotqbyi $7,$6,8
        ila     $8,__stack
        ceqi    $9,$7,0
        selb    $7,$7,$8,$9
        ila     $8,0x10203
        shufb   $7,$7,$7,$8             # the top, in every word
        ila     $8,_end
        fsmbi   $9,0x0f00
        and     $8,$8,$9
        sf      $7,$8,$7
        ai      $1,$7,-32
        il      $8,0
        stqd    $8,0($1)                # the end of the chain of frames
        ori     $80,$3,0
        ori     $81,$4,0
        ori     $82,$5,0
        brsl    $0,__moc_construct
        ori     $3,$80,0
        ori     $4,$81,0
        ori     $5,$82,0
        brsl    $0,main
        brsl    $0,exit
        .size _start,.-_start

        .section .text.__moc_stack_room,"ax",@progbits
        .align 3
        .globl __moc_stack_room
        .type __moc_stack_room,@function
# int __moc_stack_room(void)
__moc_stack_room:
        rotqbyi $3,$1,4
        bi      $0
        .size __moc_stack_room,.-__moc_stack_room

        .section .text.__moc_take_stack_room,"ax",@progbits
        .align 3
        .globl __moc_take_stack_room
        .type __moc_take_stack_room,@function
# void __moc_take_stack_room(int bytes)
# A function may restore $1 from its back chain, so every saved copy changes too.
__moc_take_stack_room:
        rotqmbyi $3,$3,-4
        fsmbi   $4,0x0f00
        and     $3,$3,$4
        sf      $1,$3,$1
        ori     $4,$1,0
        hbrr    .Lrepeat,.Lframe
.Lframe:
        lqd     $5,0($4)
        sf      $5,$3,$5
        stqd    $5,0($4)
        ori     $4,$5,0
.Lrepeat:
        brnz    $4,.Lframe
        bi      $0
        .size __moc_take_stack_room,.-__moc_take_stack_room
