.PHONY: bench-trace

bench-trace: build ## microseconds for 8 bytes one way: plain, profiled and traced, in turn
	"$(OUT)/mpicc" -O2 benches/mpi/programs/pingpong.c -o "$(OUT)/pingpong"
	@echo "plain --profile --trace"
	@for round in 1 2 3 4 5 6 7; do \
	    for option in "" --profile --trace=/dev/null; do \
	        "$(MOC)" run -n 2 $$option "$(OUT)/pingpong" 8 2>/dev/null; \
	    done | xargs; \
	done
