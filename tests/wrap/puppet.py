"""A language server that says what a test tells it to. Its argument answers `initialize`."""

import json
import os
import sys

heard, answers, before_answers = [], {}, {}


def write(data):
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def send(message):
    body = json.dumps({"jsonrpc": "2.0"} | message).encode()
    write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))


def handle(method, params):
    if method == "initialize":
        return json.loads(sys.argv[1])
    if method == "puppet/send":
        send(params)
    elif method == "puppet/answer":
        answers[params["method"]] = params["result"]
        before_answers[params["method"]] = params["before"]
    elif method == "puppet/heard":
        return {"bodies": heard, "process": os.getpid()}
    elif method == "exit":
        sys.exit(0)
    for message in before_answers.get(method, ()):
        send(message)
    return answers.get(method)


while header := sys.stdin.buffer.readline():
    while sys.stdin.buffer.readline().strip():
        pass
    body = sys.stdin.buffer.read(int(header.split(b":")[1])).decode()
    message = json.loads(body)
    if not message.get("method", "").startswith("puppet/"):
        heard.append(body)
    if "method" in message:
        result = handle(message["method"], message.get("params"))
        if "id" in message:
            send({"id": message["id"], "result": result})
