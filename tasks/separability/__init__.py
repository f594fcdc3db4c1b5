"""How well a classifier distinguishes two networks (the paper's section 2.1)."""
