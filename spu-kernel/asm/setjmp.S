// A jmp_buf is 50 quadwords: the link, the stack pointer, and $80 to $127.
// In the large model, large/jumps.c stands between it and this code.

#ifdef __MOC_LARGE__
#define longjmp __moc_local_longjmp
#endif

        .section .text.setjmp,"ax",@progbits
        .align 3
        .weak setjmp
        .type setjmp,@function
setjmp:
#ifdef __MOC_LARGE__
        ori     $4,$3,0
        ila     $3,__moc_jump_registers
#endif
        stqd    $0,0($3)
        stqd    $1,16($3)
        stqd $80,32($3); stqd $81,48($3); stqd $82,64($3); stqd $83,80($3)
        stqd $84,96($3); stqd $85,112($3); stqd $86,128($3); stqd $87,144($3)
        stqd $88,160($3); stqd $89,176($3); stqd $90,192($3); stqd $91,208($3)
        stqd $92,224($3); stqd $93,240($3); stqd $94,256($3); stqd $95,272($3)
        stqd $96,288($3); stqd $97,304($3); stqd $98,320($3); stqd $99,336($3)
        stqd $100,352($3); stqd $101,368($3); stqd $102,384($3); stqd $103,400($3)
        stqd $104,416($3); stqd $105,432($3); stqd $106,448($3); stqd $107,464($3)
        stqd $108,480($3); stqd $109,496($3); stqd $110,512($3); stqd $111,528($3)
        stqd $112,544($3); stqd $113,560($3); stqd $114,576($3); stqd $115,592($3)
        stqd $116,608($3); stqd $117,624($3); stqd $118,640($3); stqd $119,656($3)
        stqd $120,672($3); stqd $121,688($3); stqd $122,704($3); stqd $123,720($3)
        stqd $124,736($3); stqd $125,752($3); stqd $126,768($3); stqd $127,784($3)
#ifdef __MOC_LARGE__
        ori     $3,$4,0
        br      __moc_keep_registers
#else
        il      $3,0
        bi      $0
#endif
        .size setjmp,.-setjmp

        .section .text.longjmp,"ax",@progbits
        .align 3
        .weak longjmp
        .type longjmp,@function
longjmp:
        lqd     $0,0($3)
        // The heap may have moved since setjmp, so $1 is moved rather than reloaded.
        lqd     $5,16($3)
        sf      $5,$1,$5
        ila     $6,0x10203
        shufb   $5,$5,$5,$6
        a       $1,$1,$5
        lqd $80,32($3); lqd $81,48($3); lqd $82,64($3); lqd $83,80($3)
        lqd $84,96($3); lqd $85,112($3); lqd $86,128($3); lqd $87,144($3)
        lqd $88,160($3); lqd $89,176($3); lqd $90,192($3); lqd $91,208($3)
        lqd $92,224($3); lqd $93,240($3); lqd $94,256($3); lqd $95,272($3)
        lqd $96,288($3); lqd $97,304($3); lqd $98,320($3); lqd $99,336($3)
        lqd $100,352($3); lqd $101,368($3); lqd $102,384($3); lqd $103,400($3)
        lqd $104,416($3); lqd $105,432($3); lqd $106,448($3); lqd $107,464($3)
        lqd $108,480($3); lqd $109,496($3); lqd $110,512($3); lqd $111,528($3)
        lqd $112,544($3); lqd $113,560($3); lqd $114,576($3); lqd $115,592($3)
        lqd $116,608($3); lqd $117,624($3); lqd $118,640($3); lqd $119,656($3)
        lqd $120,672($3); lqd $121,688($3); lqd $122,704($3); lqd $123,720($3)
        lqd $124,736($3); lqd $125,752($3); lqd $126,768($3); lqd $127,784($3)
        ceqi    $5,$4,0
        sf      $3,$5,$4                // zero becomes one
        bi      $0
        .size longjmp,.-longjmp
