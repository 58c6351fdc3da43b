"""Each kind of model: how it is fitted, and the plain arrays that it becomes."""
