"""amsapr beside its peers: accuracy and time, measured in one run."""
