# Installing and packaging; see docs/install.md.

PREFIX ?= /usr/local
DEST = $(DESTDIR)$(PREFIX)
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST = moc-$(VERSION)-$(shell uname -m)-linux
DOC = $(DEST)/share/doc/moc

# Where each shell looks for completions, below share/.
COMPLETIONS := bash:bash-completion/completions/moc zsh:zsh/site-functions/_moc \
    fish:fish/vendor_completions.d/moc.fish

# The names that pkg-config knows MOC by. Meson asks for Open MPI's before it looks at PATH.
C_PACKAGES := moc mpi mpi-c mpi-cxx ompi-c ompi-cxx
FORTRAN_PACKAGES := moc-fort mpi-fort ompi-fort

.PHONY: install dist test-install

install: build ## install into PREFIX (/usr/local): commands, library, headers, manual and completions
	install -D -m 755 "$(MOC)" "$(DEST)/bin/moc"
	for name in $(ALIASES); do ln -sf moc "$(DEST)/bin/$$name"; done
	find "$(OUT)" -maxdepth 1 -name 'moc-bridge*' ! -name '*.d' \
	    -exec cp -P --remove-destination -t "$(DEST)/bin" {} +
	install -D -m 644 -t "$(DEST)/include" api/c/include/*.h
	install -D -m 755 "$(OUT)/$(LIBRARY)" "$(DEST)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(DEST)/lib/$(LIBRARY)"
	install -m 755 "$(OUT)/$(FORTRAN_SONAME)" "$(DEST)/lib"
	ln -sf $(FORTRAN_SONAME) "$(DEST)/lib/$(basename $(FORTRAN_SONAME))"
	install -m 644 -t "$(DEST)/include" "$(BINDINGS)/mpif.h" $(if $(MODULES),"$(BINDINGS)"/*.mod)
	rm -rf "$(DEST)/lib/moc-abi" && cp -RP "$(PEER_LIBRARIES)" "$(DEST)/lib"
	chmod -R a+rX "$(DEST)/lib/moc-abi"
	install -D -m 644 -t "$(DEST)/share/moc" mk/spe.cmake "$(BINDINGS)/mpi.f90"
	umask 022 && "$(DEST)/bin/moc" sdk --install || echo "the rest is installed without \`moc sdk\`" >&2
	install -d "$(DEST)/lib/pkgconfig" "$(DEST)/share/man/man1"
	umask 022 && for name in $(C_PACKAGES); do sed 's/@VERSION@/$(VERSION)/; s/@FORTRAN@ //' \
	    mk/moc.pc.in > "$(DEST)/lib/pkgconfig/$$name.pc" || exit; done
	umask 022 && for name in $(FORTRAN_PACKAGES); do sed 's/@VERSION@/$(VERSION)/; s/@FORTRAN@/-lmpifort_abi/' \
	    mk/moc.pc.in > "$(DEST)/lib/pkgconfig/$$name.pc" || exit; done
	umask 022 && "$(MOC)" manual "$(DEST)/share/man/man1"
	cd "$(DEST)/share/man/man1" && for name in $(filter mpi%,$(ALIASES)); do case $$name in \
	    mpicc) page=mpicc;; mpi[cC]*) page=mpicxx;; mpif*) page=mpifort;; *) page=run;; esac; \
	    ln -sf moc-$$page.1 $$name.1; done
	umask 022 && for pair in $(COMPLETIONS); do file="$(DEST)/share/$${pair#*:}"; \
	    mkdir -p "$${file%/*}" && "$(MOC)" completions $${pair%:*} > "$$file" || exit; done
	install -D -m 644 -t "$(DOC)" README.md LICENSE-*
	install -D -m 644 -t "$(DOC)/docs" docs/*.*
	find examples \( -name '*.[ch]' -o -name Makefile \) -exec sh -c 'install -D -m 644 "$$1" "$$0/$$1"' "$(DOC)" {} \;

dist: ## pack an installation that works wherever it is unpacked, as target/dist/moc-*.tar.gz
	rm -rf "$(TARGET)/dist"
	@$(MAKE) --no-print-directory install DESTDIR= PREFIX="$(TARGET)/dist/$(DIST)"
	tar -C "$(TARGET)/dist" --owner=0 --group=0 --sort=name -czf "$(TARGET)/dist/$(DIST).tar.gz" $(DIST)

test-install: tools ## try the tarball, cargo install and the crate from a clone of HEAD, which is then deleted
	@mk/require --install git
	CARGO="$(CARGO)" tests/install $(PROFILE)
