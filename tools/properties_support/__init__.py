"""The parts of tools/properties: the cases, which run on each runtime."""
