"""Measurements that anyone can rerun. docs/performance.md and docs/statistics.md give the results."""
