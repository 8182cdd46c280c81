"""The parts of tools/fuzz: what makes inputs, the host that runs them, and what shrinks them."""
