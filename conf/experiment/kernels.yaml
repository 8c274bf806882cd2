# @package _global_
# The four kernels and the simple baselines, by accuracy: what the bare command runs, for any table.
name: study
