"""One file a widget: its traits, its scenes, and the engine call that answers it."""
