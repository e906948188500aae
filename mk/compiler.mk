.PHONY: bench-code bench-loops bench-scaling

COMPILER_BENCH := $(CARGO) run -q --profile $(PROFILE) -p moc-compiler-bench --

bench-code: tools build ## cycles and bytes of five scalar programs at -O0, -Os and -O2
	$(COMPILER_BENCH) code "$(MOC)"

bench-loops: tools build ## cycles an iteration of five vector loops, and the rate of a matrix product
	"$(MOC)" run benches/compiler/programs/loops.c
	"$(MOC)" run examples/matmul.c

bench-scaling: tools build ## how compile time grows with the size of a function
	$(COMPILER_BENCH) scaling "$(MOC)"
