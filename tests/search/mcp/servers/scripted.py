"""A server on standard input and output that does what the query says.

It starts a child, as `npx` does, which ignores SIGTERM. Both ids are added to the file `pids`.
"""

import json
import os
import signal
import subprocess
import sys
import time

SCHEMA = {"properties": {"query": {"type": "string"}, "depth": {"type": "string"}}, "required": ["query"]}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def note(file, text):
    with open(file, "a") as log:  # noqa: PTH123
        print(text, file=log)


def search(query, depth=""):
    note("calls", query)
    about = " ".join([*sys.argv[1:], *(f"{k}={v}" for k, v in os.environ.items() if k.endswith("_KEY"))])
    if "die" in query:
        sys.exit(f"cannot go on with {about}")
    if "hang" in query:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(600)
    while "flood" in query:
        print("y\n" * 500_000)
    if "ping" in query:
        send(id=3, method="ping")
        assert json.loads(input()) == {"jsonrpc": "2.0", "id": 3, "result": {}}
    time.sleep(0.3 if "slow" in query else 0)
    if query.startswith("say "):
        return {
            "isError": True,
            "content": [{"type": "text", "text": f"Error: {query[4:]}!".replace("_", " ")}],
        }
    text = f"Title: {query}\nURL: https://news.example/1\nContent: {depth} {about}"
    return {"content": [{"type": "text", "text": text}]}


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    note("pids", f"{os.getpid()} {subprocess.Popen(['sleep', '600'], stdin=subprocess.DEVNULL).pid}")
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if "--broken" in sys.argv:
        sys.exit("no index here")
    if "--alone" in sys.argv:
        os.mkdir("lock")  # noqa: PTH102
    print('Listening, with "id" in a log line', flush=True)
    for request in map(json.loads, sys.stdin):
        if request["method"] == "initialize":
            send(id=request["id"], result={"protocolVersion": "2025-03-26"})
        elif request["method"] == "tools/list":
            send(id=request["id"], result={"tools": [{"name": "search", "inputSchema": SCHEMA}]})
        elif request["method"] == "tools/call":
            send(method="notifications/message", params={"id": 1})
            send(id=request["id"], result=search(**request["params"]["arguments"]))
        elif "--strict" in sys.argv:
            send(id=None, error={"code": -32601, "message": "Method not found"})
