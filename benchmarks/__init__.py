"""Speed and accuracy beside peers. Run ``python -m benchmarks --help``."""
