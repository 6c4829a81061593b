"""A binary min-heap of integers in an array, whose size the caller keeps."""

from errandry_planners.kernels.layout import Longs


def push(heap: Longs, size: int, entry: int) -> int:
    """Add an entry, and give the new size."""
    place = size
    while place > 0 and heap[(place - 1) >> 1] > entry:
        heap[place] = heap[(place - 1) >> 1]
        place = (place - 1) >> 1
    heap[place] = entry
    return size + 1


def pop(heap: Longs, size: int) -> int:
    """Remove `heap[0]`, and give the new size."""
    size -= 1
    last, place, child = heap[size], 0, 1
    while child < size:
        if child + 1 < size and heap[child + 1] < heap[child]:
            child += 1
        if heap[child] >= last:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = last
    return size
