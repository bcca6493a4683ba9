"""Names each call that waits for ever, once an alarm has ended it."""
import os, signal, socket


def give_up(*_):
    raise TimeoutError


def limit(name, call):
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        call()
    except TimeoutError:
        print(name)


signal.signal(signal.SIGALRM, give_up)
signal.signal(signal.SIGCHLD, print)
limit("read", lambda: os.read(os.pipe()[0], 1))
os.mkfifo("pipe")
limit("open", lambda: open("pipe"))
full = socket.create_server(("127.0.0.1", 0), backlog=0)
first = socket.create_connection(full.getsockname())
limit("connect", lambda: socket.create_connection(full.getsockname()))
local = socket.create_server("socket", family=socket.AF_UNIX, backlog=0)
second = socket.socket(socket.AF_UNIX)
second.connect("socket")
limit("connect", lambda: socket.socket(socket.AF_UNIX).connect("socket"))
