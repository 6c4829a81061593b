"""Domain-independent search over bit masks."""
