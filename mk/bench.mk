.PHONY: bench bench-cases bench-patterns bench-grid bench-driver newer-peers

ROUNDS ?= 7
PLOTS ?= $(TARGET)/plots
RANKS ?= 2,4,8
SPES ?= 2,8,32
PEERS ?= $(TARGET)/peers
# Not through `cargo run`, whose LD_LIBRARY_PATH would give the programs the unoptimised library.
BENCH = "$(TARGET)/debug/moc-bench" "$(OUT)" --rounds $(ROUNDS) --plots "$(PLOTS)" $(ONLY) \
    --peer "Open MPI 5=$(PEERS)/openmpi5/bin" --peer "MPICH 5=$(PEERS)/mpich5/bin"

bench: ## all three below; ONLY=WORD picks cases, ROUNDS=N, PLOTS=DIR
	@$(MAKE) --no-print-directory -j1 bench-cases bench-patterns bench-grid

bench-cases: build bench-driver ## compare with Open MPI and MPICH, and time the Cell
	$(BENCH)

bench-patterns: build bench-driver ## the same on what applications do; RANKS=2,4,8
	$(BENCH) --patterns $(RANKS)

bench-grid: build bench-driver ## every collective on simulated SPEs, beside a version by hand; SPES=2,8,32
	$(BENCH) --grid $(SPES)

newer-peers: ## add Open MPI 5 and MPICH 5 from conda-forge to the peers (needs micromamba)
	for mpi in openmpi mpich; do micromamba create -qy -p "$(PEERS)/$${mpi}5" -c conda-forge $$mpi=5 || exit; done

bench-driver:
	$(CARGO) build -q -p moc-bench
