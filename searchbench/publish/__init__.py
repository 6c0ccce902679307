"""Publishing dated runs as one growing dataset, on the Hugging Face Hub or in a folder.

A run becomes a `Release`, which `add_release` adds to a `Destination`. What was published before is read
from the destination alone, so any machine can add the next date.
"""

from searchbench.publish.destinations import Destination, Folder, Hub
from searchbench.publish.release import Release, prepare
from searchbench.publish.series import add_release

__all__ = ["Destination", "Folder", "Hub", "Release", "add_release", "prepare"]
