"""Reading the web. `fetching` is the primitive: it runs the other modules in a fork, and keeps the result."""
