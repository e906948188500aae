# The intrinsics that are branches, and so cannot stand inside compiled code.

	.macro function name
	.section .text.\name, "ax"
	.global \name
	.type \name, @function
\name:
	.endm

	function spu_idisable
	bid	$lr

	function spu_ienable
	bie	$lr

# Each calls the function in $3 if an enabled event is waiting.
	.macro call_on_event name, branch
	function \name
	stqd	$lr, 16($sp)
	stqd	$sp, -32($sp)
	ai	$sp, $sp, -32
	\branch	$lr, $3
	ai	$sp, $sp, 32
	lqd	$lr, 16($sp)
	bi	$lr
	.endm

	call_on_event spu_bisled, bisled
	call_on_event spu_bisled_d, bisledd
	call_on_event spu_bisled_e, bislede
