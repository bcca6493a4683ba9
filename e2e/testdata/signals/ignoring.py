"""Makes one long write, during which a child ends whose end it does not care about."""
import os, signal, sys, threading, time

steps = {
    "handle": lambda: signal.signal(signal.SIGUSR1, print),
    "catch": lambda: signal.signal(signal.SIGCHLD, print),
    "uncatch": lambda: signal.signal(signal.SIGCHLD, signal.SIG_DFL),
    "spawn": lambda: os.posix_spawnp("sleep", ["sleep", "0.1"], os.environ),
    "fork": lambda: os.fork() or os.execlp("sleep", "sleep", "0.1"),
    "thread": lambda: threading.Thread(target=steps["spawn"]).start(),
}
for step in sys.argv[1:]:
    steps[step]()
    time.sleep(0.01)
    open("a").close()
os.write(1, b"x" * 1000000)
