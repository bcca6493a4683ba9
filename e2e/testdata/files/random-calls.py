"""Makes seeded calls on files in a new directory, and writes down how each ended and what is left.

Usage: random-calls.py DIRECTORY SEED COUNT [UID]
"""
import ctypes, errno, fcntl, os, random, stat, struct, sys

WRONG_PATH = errno.ENOENT, errno.ENOTDIR, errno.ELOOP
libc = ctypes.CDLL(None, use_errno=True)
top, seed, count = os.path.abspath(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
rng, log = random.Random(seed), open(top + ".log", "w")
os.mkdir(top)
os.chmod(top, 0o777)
# Dots and links cannot lead out of so deep a place within one call.
here = top + "/up" * 8
os.umask(0)
os.makedirs(here + "/acl")
rights = struct.pack("<I" + "HHi" * 3, 2, 1, 7, -1, 4, 5, -1, 32, 1, -1)
os.setxattr(here + "/acl", "system.posix_acl_default", rights)
os.chdir(here)
start, opened = os.open(".", os.O_PATH), []
if len(sys.argv) > 4:
    os.setgroups([77])
    os.setgid(int(sys.argv[4]))
    os.setuid(int(sys.argv[4]))


def checked(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
    return result


def name_or_descriptor():
    if opened and rng.random() < 0.1:
        return rng.choice(["/proc/self/fd/%d", "/dev/fd/%d"]) % rng.choice(opened)
    return name()


def name():
    parts = rng.choices(["a", "b", "c", "acl", ".", "../up"], [5, 5, 5, 2, 1, 1], k=rng.choice([1, 1, 1, 2, 2, 3]))
    before = rng.choices(["", here + "/", "/proc/self/cwd/"], [10, 1, 1])[0]
    return "" if rng.random() < 0.01 else before + "/".join(parts) + rng.choices(["", "/"], [12, 1])[0]


def some(*flags):
    return sum(flag for flag in flags if rng.random() < 0.3)


def mode():
    return rng.choice([0o777, 0o777, 0o766, 0o700, 0o2770])


def flags():
    more = some(os.O_CREAT, os.O_EXCL, os.O_TRUNC, os.O_APPEND, os.O_NOFOLLOW, os.O_CLOEXEC) | some(os.O_CREAT)
    if rng.random() < 0.05:
        more = os.O_TMPFILE
    return rng.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR]) | more | os.O_NONBLOCK


def keep(fd):
    told = fcntl.fcntl(fd, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND | os.O_NONBLOCK)
    file = os.fstat(fd)
    if not stat.S_ISREG(file.st_mode):
        os.close(fd)
        return told
    opened.append(fd)
    if len(opened) > 3:
        os.close(opened.pop(0))
    if told & os.O_ACCMODE:
        os.write(fd, b"x")
    return fd, told, os.get_inheritable(fd), oct(file.st_mode), file.st_size


def openat2(path, flags, mode, limits):
    how = struct.pack("QQQ", flags, mode if flags & os.O_CREAT else 0, limits)
    return keep(checked(libc.syscall(437, start, path.encode(), how, ctypes.c_size_t(len(how)))))


def openat(path, flags, mode):
    return keep(checked(libc.openat(start, path.encode(), flags, mode)))


def renameat2(source, target, flags):
    return checked(libc.renameat2(start, source.encode(), -100, target.encode(), flags))


def linkat(source, target, flags):
    return checked(libc.linkat(-100, source.encode(), start, target.encode(), flags))


calls = [
    (8, openat, name_or_descriptor, flags, mode), (2, openat2, name, flags, mode, lambda: some(4, rng.choice([8, 16]))),
    (4, os.mkdir, name, mode), (4, os.rmdir, name), (6, os.unlink, name), (3, os.rename, name, name),
    (2, renameat2, name, name, lambda: rng.randrange(3)), (1, linkat, name, name, lambda: 0),
    (1, linkat, name_or_descriptor, name, lambda: 0x400),
    (2, os.symlink, name, name), (1, os.mkfifo, name, mode), (1, os.truncate, name_or_descriptor, lambda: rng.randrange(9)),
    (1, os.umask, lambda: rng.choice([0, 0o002, 0o022, 0o077])),
]
for _ in range(count):
    _, call, *makers = rng.choices(calls, [call[0] for call in calls])[0]
    arguments = [make() for make in makers]
    try:
        result = call(*arguments)
    except OSError as error:
        # Where both of its paths are wrong, either may be the one that is told.
        result = "failed" if call in (linkat, os.symlink) and error.errno in WRONG_PATH else errno.errorcode[error.errno]
    files = [(n, oct(s.st_mode), s.st_nlink, s.st_uid, s.st_gid, s.st_size * stat.S_ISREG(s.st_mode))
             for d, dirs, names in sorted(os.walk(".")) for n in sorted(dirs + names) for s in [os.lstat(d + "/" + n)]]
    print(f"{call.__name__}{arguments}".replace(top, ""), result, files, file=log)
