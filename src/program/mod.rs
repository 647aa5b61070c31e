//! Programs and memory images: ELF, raw bytes and `$readmemh` text.
