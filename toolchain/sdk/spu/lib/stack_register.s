# What `register vector unsigned sp asm("1")` reads.

        .section .text.__moc_stack_register,"ax",@progbits
        .globl  __moc_stack_register
        .type   __moc_stack_register,@function
__moc_stack_register:
        ori     $3, $sp, 0
        bi      $0
        .size   __moc_stack_register, .-__moc_stack_register
