"""Reading the web. `fetching` is the primitive: it runs `download` and `page` in a fork, and keeps what they give."""
