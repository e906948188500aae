.PHONY: bench

ROUNDS ?= 7
bench: build ## compare with Open MPI and MPICH, and time the Cell; ONLY=latency picks cases
	$(CARGO) run -q -p moc-bench -- "$(OUT)" --rounds $(ROUNDS) $(ONLY)
