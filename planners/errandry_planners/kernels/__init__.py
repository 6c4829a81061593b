"""The searches' inner loops. Each runs as plain Python on memoryviews, or compiled by numba on numpy arrays.

So they allocate nothing, index only flat arrays, and keep integers within 63 bits. Both ways give the same result.
`running` chooses between them.
"""
