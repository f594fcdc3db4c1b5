"""Kernels for RoBERTa and BERT: packed batches, oneDNN, int8 and FlashAttention."""
