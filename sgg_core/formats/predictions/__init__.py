"""One prediction reader a module, and the steps that set what they read against a dataset."""
