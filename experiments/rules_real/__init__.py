"""The symbol suite, beside RIPPER, a small tree and logistic regression."""
