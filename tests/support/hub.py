"""A Hugging Face Hub on loopback that takes commits, and processes that can reach no other."""

import base64
import hashlib
import json
import os
import re
from urllib.parse import unquote

from support.server import Send

TOKEN = "hf_madeUpTokenQm7Zx2Lp9Vd4Rt8Kw1Hn"


class Hub:
    """It has one dataset, `me/weekly`, once that is created."""

    def __init__(self, serve):
        self.files = None
        self.created_as = None
        self.commits = []
        self.before_commit = lambda: None
        self.server = serve(self._respond)
        self._proxy = serve(lambda seen: Send(status=502))

    def environment(self, home):
        """For a process on a fresh machine. A request for any other host would end at a loopback proxy."""
        theirs = ("HF_", "HUGGING", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
        return {name: value for name, value in os.environ.items() if not name.upper().startswith(theirs)} | {
            "HF_ENDPOINT": self.server.url,
            "HF_HOME": str(home),
            "HF_TOKEN": TOKEN,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "1",
            "HTTP_PROXY": self._proxy.url,
            "HTTPS_PROXY": self._proxy.url,
            "NO_PROXY": "127.0.0.1",
        }

    @property
    def revision(self):
        return hashlib.sha1(repr(sorted(self.files.items())).encode()).hexdigest()

    def _respond(self, seen):
        if seen.headers.get("authorization") != f"Bearer {TOKEN}":
            return Send({"error": f"Invalid: {seen.headers.get('authorization')}"}, 401)
        if seen.path == "/api/validate-yaml":
            return {}
        if seen.path == "/api/repos/create":
            self.files, self.created_as = {".gitattributes": b"#"}, seen.json
            return {"url": f"{self.server.url}/datasets/me/weekly"}
        match = re.fullmatch(r"(?:/api)?/datasets/me/weekly(?:/(\w+)/\w+/?(.*))?", unquote(seen.path))
        if not match or self.files is None:
            return Send({"error": "no"}, 404, {"x-error-code": "RepoNotFound"})
        action, path = match.groups()
        tags = {name: _blob_id(data) for name, data in self.files.items()}
        if action == "tree":
            return [{"type": "file", "path": p, "size": len(self.files[p]), "oid": tags[p]} for p in tags]
        if action == "resolve":
            return Send(self.files[path], headers={"etag": f'"{tags[path]}"', "x-repo-commit": self.revision})
        if action == "preupload":
            paths = [file["path"] for file in seen.json["files"]]
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return {"files": [{"path": path, "oid": tags.get(path), **mode} for path in paths]}
        return self._commit(seen) if action == "commit" else {"id": "me/weekly", "sha": self.revision}

    def _commit(self, seen):
        self.before_commit()
        header, *changes = map(json.loads, seen.body.splitlines())
        if header["value"].get("parentCommit", self.revision) != self.revision:
            return Send({"error": "A commit has happened since."}, 412)
        for change in changes:
            if change["key"] == "file":
                self.files[change["value"]["path"]] = base64.b64decode(change["value"]["content"])
            else:
                del self.files[change["value"]["path"]]
        self.commits.append(header["value"]["summary"])
        url = f"{self.server.url}/datasets/me/weekly/commit/{self.revision}"
        return {"commitUrl": url, "commitOid": self.revision}


def _blob_id(data):
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
