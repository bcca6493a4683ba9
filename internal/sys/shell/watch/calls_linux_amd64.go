package watch

import "golang.org/x/sys/unix"

// olderCalls are those that newer architectures have only in their "at" form.
var olderCalls = []signature{
	{number: unix.SYS_OPEN, op: Write, path: plain(0), flags: 1},
	{number: unix.SYS_CREAT, op: Write, path: plain(0), implied: unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC},
	{number: unix.SYS_CHMOD, op: Chmod, path: plain(0)},
	{number: unix.SYS_CHOWN, op: Touch, path: plain(0)},
	{number: unix.SYS_LCHOWN, op: Touch, path: plain(0), ofLink: true},
	{number: unix.SYS_UTIME, op: Touch, path: plain(0)},
	{number: unix.SYS_UTIMES, op: Touch, path: plain(0)},
	{number: unix.SYS_FUTIMESAT, op: Touch, path: at(0)},
	{number: unix.SYS_LINK, op: Create, from: plain(0), path: plain(1)},
	{number: unix.SYS_SYMLINK, op: Create, path: plain(1), makesLink: true},
	{number: unix.SYS_MKNOD, op: Create, path: plain(0)},
	{number: unix.SYS_MKDIR, op: Mkdir, path: plain(0)},
	{number: unix.SYS_UNLINK, op: Remove, path: plain(0)},
	{number: unix.SYS_RMDIR, op: Remove, path: plain(0), implied: unix.AT_REMOVEDIR, forGuard: true},
	{number: unix.SYS_RENAME, op: Rename, from: plain(0), path: plain(1)},
}
