//go:build amd64 || arm64

package sandbox

import (
	"golang.org/x/sys/unix"

	"archimedes/internal/sys/shell/watch/bpf"
)

// closeNetwork refuses every way onto the network that Landlock does not govern. With tcp it leaves plain TCP sockets.
func closeNetwork(tcp bool) error {
	const typeMask = 0xf
	// No listener hears of these calls, so the error itself has to say what is wrong.
	allow, refuse := bpf.Return(unix.SECCOMP_RET_ALLOW), bpf.Fail(unix.ENETUNREACH)
	stream := refuse
	if tcp {
		stream = bpf.Join(
			bpf.LoadArgument(1), bpf.And(typeMask), bpf.Unless(unix.SOCK_STREAM, refuse),
			bpf.LoadArgument(2), bpf.If(0, allow), bpf.If(unix.IPPROTO_TCP, allow), refuse,
		)
	}
	// With this flag, sending connects.
	fastOpen := func(flags int) bpf.Program {
		return bpf.Join(bpf.LoadArgument(flags), bpf.IfAny(unix.MSG_FASTOPEN, refuse), allow)
	}
	_, err := bpf.Join(
		bpf.LoadNativeCall(refuse),
		bpf.If(unix.SYS_IO_URING_SETUP, bpf.Fail(unix.ENOSYS)),
		bpf.If(unix.SYS_SENDTO, fastOpen(3)),
		bpf.If(unix.SYS_SENDMSG, fastOpen(2)),
		bpf.If(unix.SYS_SENDMMSG, fastOpen(3)),
		bpf.If(unix.SYS_SOCKET, bpf.Join(
			bpf.LoadArgument(0), bpf.If(unix.AF_UNIX, allow), bpf.If(unix.AF_NETLINK, allow),
			bpf.If(unix.AF_INET, stream), bpf.If(unix.AF_INET6, stream), refuse,
		)),
		allow,
	).Install(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	return err
}
