"""From a hub name or a folder to a `Checkpoint`. A model family is a config and weight names."""
