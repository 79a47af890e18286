"""The paper's own rules for finding the bias, which the default departs from."""
