"""The `adaptive` selector: it plans with the declarations, as experience has corrected them."""
