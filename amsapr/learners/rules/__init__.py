"""From labelled cases to a scored rule. Only the gradient stage, if it runs, imports JAX."""
