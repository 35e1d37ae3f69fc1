"""Random, well-typed JDL programs, and what each must print. See ../README.md."""
