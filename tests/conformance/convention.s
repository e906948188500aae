# The other side of the calls in convention.c, written to the SPU's application binary interface.
	.text
	.globl	record, give, relay

# Stores the first eight argument registers, the last one, and two stack arguments in `seen`.
record:
	stqa	$3, seen
	stqa	$4, seen + 16
	stqa	$5, seen + 32
	stqa	$6, seen + 48
	stqa	$7, seen + 64
	stqa	$8, seen + 80
	stqa	$9, seen + 96
	stqa	$10, seen + 112
	stqa	$74, seen + 128
	lqd	$3, 32($sp)
	lqd	$4, 48($sp)
	stqa	$3, seen + 144
	stqa	$4, seen + 160
	bi	$lr

# Returns the first three quadwords of `seen`.
give:
	lqa	$3, seen
	lqa	$4, seen + 16
	lqa	$5, seen + 32
	bi	$lr

# Calls the function in $3 with the first three quadwords of `seen`, and records its results.
relay:
	stqd	$lr, 16($sp)
	stqd	$sp, -64($sp)
	ai	$sp, $sp, -64
	lr	$75, $3
	brsl	$lr, give
	bisl	$lr, $75
	ai	$sp, $sp, 64
	lqd	$lr, 16($sp)
	br	record
