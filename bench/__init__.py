"""Times schuss against its peers on generated rows. Run `python -m bench --help` from the root."""
