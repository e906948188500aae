.PHONY: bench bench-driver

ROUNDS ?= 7
PLOTS ?= $(TARGET)/plots
# Not through `cargo run`, whose LD_LIBRARY_PATH would give the programs the unoptimised library.
BENCH = "$(TARGET)/debug/moc-bench" "$(OUT)" --rounds $(ROUNDS) --plots "$(PLOTS)" $(ONLY)

bench: build bench-driver ## compare with Open MPI and MPICH, and time the Cell; ONLY=latency picks cases, PLOTS=DIR
	$(BENCH)

bench-driver:
	$(CARGO) build -q -p moc-bench
