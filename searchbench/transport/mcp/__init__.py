"""The client side of the Model Context Protocol, over standard input and output or over HTTP."""
