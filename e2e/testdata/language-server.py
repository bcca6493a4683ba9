"""A language server for which each line with "bad" is an error. Its argument says how it behaves."""

import json
import os
import sys
import time

manner = sys.argv[1]
texts = {}


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    sys.stdout.buffer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    sys.stdout.buffer.flush()


def receive():
    header = sys.stdin.buffer.readline()
    if not header:
        sys.exit()
    sys.stdin.buffer.readline()
    return json.loads(sys.stdin.buffer.read(int(header.split()[1])))


def complaint(line):
    if "write" in line:
        try:
            open("planted", "w").close()
        except OSError:
            return "cannot write, with GOTOOLCHAIN=" + os.environ["GOTOOLCHAIN"]
    return "process %d" % os.getpid() if "who" in line else "wrong"


def diagnose(text):
    return [
        {"range": {"start": {"line": n, "character": 0}}, "severity": 1 if "bad" in line else 2, "message": complaint(line)}
        for n, line in enumerate(text.splitlines())
        if "bad" in line or "poor" in line
    ]


def push(uri, text, version):
    params = {"uri": uri, "diagnostics": diagnose(text), **({} if manner == "unversioned" else {"version": version})}
    send(method="textDocument/publishDiagnostics", params=params)


def changed(document, text):
    uri, version, old = document["uri"], document["version"], texts.get(document["uri"], "")
    texts[uri] = text
    while "slow" in text and not os.path.exists("go"):
        time.sleep(0.01)
    if "crash" in text and not old == "":
        sys.exit("I give up")
    if manner == "unversioned":
        push(uri, old, None)
    if manner != "pull":
        push(uri, text, version)
    if manner == "stale":
        push(uri, "bad\n" * 9, version - 1)


if manner == "broken":
    sys.exit("no such toolchain")
while manner == "deaf":
    time.sleep(1)
while True:
    message = receive()
    method, params = message.get("method"), message.get("params")
    if method == "initialize":
        send(id=message["id"], result={"capabilities": {"diagnosticProvider": {}} if manner == "pull" else {}})
    elif method == "textDocument/didOpen":
        changed(params["textDocument"], params["textDocument"]["text"])
    elif method == "textDocument/didChange":
        changed(params["textDocument"], params["contentChanges"][0]["text"])
    elif method == "textDocument/diagnostic":
        send(id=message["id"], result={"kind": "full", "items": diagnose(texts[params["textDocument"]["uri"]])})
    elif method == "textDocument/references":
        uri, at = params["textDocument"]["uri"], params["position"]
        units = texts[uri].splitlines()[at["line"]].encode("utf-16-le")
        word = units[2 * at["character"] :].decode("utf-16-le").split()[0]
        found = [(uri, n) for n, line in enumerate(texts[uri].splitlines()) if word in line.split()]
        found.append((uri.rsplit("/", 1)[0] + "/.env", 0))
        send(id=message["id"], result=[{"uri": u, "range": {"start": {"line": n, "character": 0}}} for u, n in found])
    elif "id" in message and method:
        send(id=message["id"], error={"code": -32601, "message": "I do not know " + method})
