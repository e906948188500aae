.PHONY: bench

ROUNDS ?= 7
PLOTS ?= $(TARGET)/plots
bench: build ## compare with Open MPI and MPICH, and time the Cell; ONLY=latency picks cases, PLOTS=DIR
	$(CARGO) run -q -p moc-bench -- "$(OUT)" --rounds $(ROUNDS) --plots "$(PLOTS)" $(ONLY)
