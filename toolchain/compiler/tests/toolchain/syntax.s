# Every form of instruction, expression and directive. GNU as must make the same bytes of it.

	.set	count, 3
	.equ	total, 80
	step = 2 * (count + 1)

	.macro	bump register, by=1
	ai	\register, \register, \by
	.endm

	.macro	unroll from, to
	.if \from <= \to
	lqd	$\from, 16 * \from($sp)
	unroll	"(\from + 1)", \to
	.endif
	.endm

	.macro	entry name:req, values:vararg
\name\()_table: .long \values, \@
	.endm

	.text
	.global	_start, visible
	.type	_start, @function
_start:	il	$3, -32768 ; ila $4, message + 2   /* two statements */
	ilhu	$5, pair_table@h
	iohl	$5, pair_table@l
	ilhu	$6, 0xdeadbeef@h
	iohl	$6, 0xdeadbeef@l
	ilh	$total, 0xffff
	fsmbi	7, 0b1010
	lr	$FP, $lr
	bump	$count
	bump	by=step, register=$9
	unroll	10, 12
	lqa	$3, zeros
	lqr	$3, constants
	stqd	$3, -16($1)
	cwd	$3, 4($sp)
	rotqmbyi $3, $3, -16
	andbi	$3, $3, 0xff
	cflts	$3, $4, 31
	csflt	$3, $4, 0
	shufb	$3, $4, $5, $6
	wrch	$MFC_Cmd, $3
	rdch	$3, $ch24
	mfspr	$3, $sp5
	hbrr	2f, 1f
	hbr	3f, $lr
	hbra	2f, visible
	hbrp
	heqi	$3, 0
	heq	$2, $3, $4
	.align	4
1:	brsl	$lr, visible
	brasl	$lr, absent
2:	brnz	$3, 1b
	br	. + 8
	bifd	$3, $4
	bisle	$lr, $4
	nop
	syncc
3:	bi	$lr
	.size	_start, . - _start

	.section .text.visible, "ax", @progbits
	.balign	8
visible:
	il	$3, (end_of_message - message) / 2
	.irp	register, 20, 21
	il	$\register, \register
	.endr
	.irpc	digit, 123
	ai	$3, $3, \digit
	.endr
	.rept	count
	lnop
	.endr
	stop	0x2000
	.weak	absent

	.section .rodata
	.p2align 4
constants:
	.float	1.5, -0.1, 3e10, 0
	.double	0.1, -2
	.octa	0x000102030405060708090a0b0c0d0e0f
	.quad	-1, 1 << 40
	.long	1 + 2 * 3, 1 + 2 & 6, 8 >> 1 + 1, 7 % 4 ^ 1, ~5, !0, 2 < 3, 1 && 2, 010, 'a', '\n'
	.short	-2, 0xffff
	.byte	1, -1, '#'
	.fill	2, 3, 0x123456
	.space	3, 0xee
	.balign	8, 0x55
	.long	shared, private, 0
	.balignl 64, 0x01020304

	.data
	.align	4
message: .ascii	"a;b#c\t\101\x42\"", "d"
	.asciz	"e"
end_of_message:
	.org	32
	entry	pair, _start, message - 1
	.ifdef	count
	.ifc	a, b
	.error	"not reached"
	.elseif	count == 3
	.long	1
	.else
	.long	2
	.endif
	.endif

	.pushsection .bss
	.align	4
zeros:	.zero	32
	.popsection
	.long	zeros + 16
	.comm	shared, 16, 16
	.lcomm	private, 16
