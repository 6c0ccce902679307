"""The provider contract, and the adapter that makes every provider look alike to the agent."""
