"""A script with a bug, for the debugger."""


def average(numbers: list[int]) -> float:
    total = sum(numbers)
    count = len(numbers) - 1
    return total / count


result = average([2, 4, 9])
print("The average is", result)
