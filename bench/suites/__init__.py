"""Each module has a `run(context)` that measures one group of targets."""
