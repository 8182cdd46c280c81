"""The parts of tools/meddle: what is called, with what, and what its callbacks do."""
