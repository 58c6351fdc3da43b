"""Numbers to a feature matrix: column types, missing values and sensor windows."""
