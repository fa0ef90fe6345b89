"""One dataset reader a module, and the steps that turn what they read into a `Dataset`."""
