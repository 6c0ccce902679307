"""The demo's model: a rule-based reader that speaks the Responses protocol. It is not a language model.

Like a real model it keeps no state and sees only the conversation, never the pages or the gold.
"""

from searchbench.demo.model.protocol import respond

__all__ = ["respond"]
