"""Publishing dated runs as one growing dataset, on the Hugging Face Hub or in a folder.

A run becomes an `Edition`, which `publish` adds to a `Destination`. What was published before is learnt from
the destination alone, so any machine can add the next date.
"""

from searchbench.report.publishing.destinations import Destination, Folder, Hub
from searchbench.report.publishing.edition import Edition, prepare
from searchbench.report.publishing.series import publish

__all__ = ["Destination", "Edition", "Folder", "Hub", "prepare", "publish"]
