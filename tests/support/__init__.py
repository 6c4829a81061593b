"""What tests share. No test imports from another, or from a conftest."""
