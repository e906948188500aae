PREFIX ?= /usr/local
DEST = $(DESTDIR)$(PREFIX)
VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

.PHONY: install

install: build ## install into PREFIX/bin, PREFIX/lib and PREFIX/include
	install -d "$(DEST)/bin" "$(DEST)/include" "$(DEST)/lib/pkgconfig"
	install -m 755 "$(MOC)" "$(DEST)/bin/moc"
	for name in $(ALIASES); do ln -sf moc "$(DEST)/bin/$$name"; done
	install -m 644 capi/include/*.h "$(DEST)/include"
	install -m 755 "$(OUT)/$(LIBRARY)" "$(DEST)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(DEST)/lib/$(LIBRARY)"
	sed 's/@VERSION@/$(VERSION)/' mk/moc.pc.in > "$(DEST)/lib/pkgconfig/moc.pc"
