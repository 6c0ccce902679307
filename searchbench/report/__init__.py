"""Reports, in three steps: `load` reads trial files, `analysis` computes boards, and `render` shows them.

The boards make a `Leaderboard`, which is also leaderboard.json. Renderers read only that, except the page's
view of single questions, which reads their trial files. `serving` reads written reports for an MCP client.
"""
