"""The AMS paper's second experiment: predicting seizures from EEG."""
