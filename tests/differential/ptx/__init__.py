"""Runs one thread of the PTX that LLVM writes for the generated programs, with no GPU."""
