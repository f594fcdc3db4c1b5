"""The confidence level of every interval: 95%, two-sided."""

TAIL_PROBABILITY = 0.025
Z_CRITICAL = 1.9599639845400545
"""The standard normal quantile at 1 - TAIL_PROBABILITY."""
