"""Choosing sentences to label: the audit's draw, and active learning (the paper's section 4.2)."""
