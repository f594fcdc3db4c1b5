"""Everything that a workspace stores, and the atomic writes that store it."""
