"""The parts of tools/differential: what writes programs, what runs them, and what shrinks them."""
