"""Questions that a model writes from the pages of a feed, a sitemap, a list or a folder."""
