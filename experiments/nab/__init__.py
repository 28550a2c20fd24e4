"""The AMS paper's first experiment, on the Numenta Anomaly Benchmark."""
