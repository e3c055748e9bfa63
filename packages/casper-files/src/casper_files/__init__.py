"""The mechanisms behind the file tools: `read`, `search`, and `change`, which also keeps the history for undo."""
