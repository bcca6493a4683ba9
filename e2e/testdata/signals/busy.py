"""Counts the calls that fail while signals come from the source that the argument names."""
import ctypes, errno, os, signal, socket, struct, sys, threading, time

libc = ctypes.CDLL(None, use_errno=True)  # Python itself would try some calls again
source, caught, failed = sys.argv[1], 0, 0


def catch(*_):
    global caught
    caught += 1


def check(result):
    global failed
    failed += result < 0 and ctypes.get_errno() == errno.EINTR
    return result


def work(between=lambda: None):
    nowhere = struct.pack("H", socket.AF_UNIX) + b"none\0"
    while caught < 300:
        between()
        for flags in os.O_RDONLY, os.O_WRONLY:
            libc.close(check(libc.open(b"a", flags)))
        check(libc.mkdir(b"d", 0o700))
        check(libc.rename(b"d", b"e"))
        check(libc.rmdir(b"e"))
        with socket.socket(socket.AF_UNIX) as client:
            check(libc.connect(client.fileno(), nowhere, len(nowhere)))


def timed(run=work):
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    run()
    signal.alarm(0)


def start_child():
    if os.fork() == 0:
        time.sleep(0.0002)
        os._exit(0)


def in_worker():
    begin.set()
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    while worker.is_alive():
        time.sleep(0.001)


if source == "thread":  # it is older than the handler
    begin = threading.Event()
    worker = threading.Thread(target=lambda: begin.wait() and work())
    worker.start()
if source in ("thread", "fork", "paused", "daemon"):
    signal.signal(signal.SIGCHLD, catch)
signal.signal({"children": signal.SIGCHLD, "parent": signal.SIGUSR1}.get(source, signal.SIGALRM), catch)
time.sleep(0.01)
open("a", "a").close()  # its first call shows its handlers

if source == "children":
    work(start_child)
elif source == "parent":
    target = os.fork()
    while target != 0:
        os.kill(target, signal.SIGUSR1)
        time.sleep(0.001)
        if os.waitpid(target, os.WNOHANG)[0]:
            os._exit(0)
    work()
elif source == "thread":
    timed(in_worker)
elif source == "fork" and os.fork() != 0:
    sys.exit(os.wait()[1])
elif source == "paused":
    os.system("p=%d; kill -STOP $p; until grep -q '^State:.T' /proc/$p/status; do :; done; kill -CONT $p" % os.getpid())
    open("a").close()
    timed()
elif source == "daemon":
    open("up", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.01)
    open("a").close()
    timed()
else:
    timed()
print(failed, "failed", flush=True)
if source == "daemon":
    open("done", "w").close()
os._exit(0)  # Python would take the handler away, perhaps before the last signal
