"""The large program whose builds are measured."""
