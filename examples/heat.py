"""The script of heat.cpp, which provides the module `workshop`."""

import numpy as np
from workshop import Plate


def simulate(plate: Plate, cells: memoryview, steps: int) -> np.ndarray:
    grid = np.asarray(cells)  # No copy: this is the application's own memory.
    plate.heat(2, 3, degrees=160)
    for _ in range(steps):
        neighbours = grid[:-2, 1:-1] + grid[2:, 1:-1] + grid[1:-1, :-2] + grid[1:-1, 2:]
        grid[1:-1, 1:-1] += plate.conductivity * (neighbours - 4 * grid[1:-1, 1:-1])
    return grid.max(axis=0)
