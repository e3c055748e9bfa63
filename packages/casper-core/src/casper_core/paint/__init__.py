"""Text as lines of spans, each with a role that the harness colours."""
