	.text
	.global	main
	.type	main, @function
main:
	.long	0x00800000	# no instruction has this opcode
	bi	$0
	.size	main, . - main
