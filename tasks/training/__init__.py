"""Training sets, fine-tuning, distillation and evaluation."""
