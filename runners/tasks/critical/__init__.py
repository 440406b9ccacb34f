"""Critical parts: the nodes and edges that decided a graph's class."""
