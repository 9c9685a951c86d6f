"""Benchmarks that need an NVIDIA GPU and PyTorch."""
