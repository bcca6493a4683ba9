package sandbox

import (
	"cmp"
	"io/fs"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"archimedes/internal/sys/shell/watch"
)

// clockGrain is how far a file's time may lag behind the clock.
const clockGrain = 10 * time.Millisecond

// Hooks are called while a command is started.
type Hooks struct {
	// Unwatched comes before the command runs, if its box will have no listener.
	Unwatched func()
	// Started is to see to it that the tree ends with the agent. On Linux, the spawner does until it has returned.
	Started func(session int)
}

// Box is one confined process tree. It is the watch.Guard of its listener.
type Box struct {
	// Listener is nil where there can be none. The tree's calls wait until it is served.
	Listener *watch.Listener
	refusals
	sentinel
	*copies
	withheldNames

	policy  *Policy
	servers *Servers
	started time.Time
	proxy   *proxy
	// release, if set, lets go of the tree's mounts.
	release func()
}

func newBox(policy *Policy) *Box {
	return &Box{
		policy: policy, servers: cmp.Or(policy.Servers, new(Servers)),
		copies: newCopies(policy), withheldNames: namesWithheldBy(policy), started: time.Now().Add(-clockGrain),
	}
}

// openBox starts the proxy if the policy needs one, and tells the command of it.
func openBox(cmd *exec.Cmd, policy *Policy) (box *Box, err error) {
	box = newBox(policy)
	if !policy.Offline || len(policy.Hosts) == 0 {
		return box, nil
	}
	box.proxy, err = startProxy(policy.Hosts, cmd.Env, box.note)
	if err != nil {
		return nil, err
	}
	cmd.Env = box.proxy.announce(cmd.Env)
	return box, nil
}

// Close comes when no process of the tree is left.
func (b *Box) Close() {
	b.standDown()
	if b.release != nil {
		b.release()
	}
	if b.policy.Written != nil {
		b.policy.Written.end(&b.own)
	}
	if b.proxy != nil {
		b.proxy.close()
	}
}

// Refuses implements watch.Guard.
func (b *Box) Refuses(call watch.Call) syscall.Errno {
	objection := b.objection(call)
	switch {
	case objection == "":
		b.noteWritten(call)
		return 0
	case objection == writing+call.From && call.Op == watch.Create && !b.policy.isException(call.From):
		return syscall.EXDEV // after which programs copy what they meant to link to
	case !strings.Contains(objection, "__pycache__"): // Python tries that everywhere, and does without
		b.note(objection)
	}
	return syscall.EROFS
}

// Permits implements watch.Guard.
func (b *Box) Permits(call watch.Call) bool { return b.objection(call) == "" }

// Delegates implements watch.Guard.
func (b *Box) Delegates(path string) bool { return b.policy.delegates(path) && !isInMemory(path) }

// objection words what is wrong with a call, or is "".
func (b *Box) objection(call watch.Call) string {
	if call.Op == watch.Unreadable {
		return unseenCall
	}
	if call.Op == watch.Write && isInMemory(call.Path) {
		return ""
	}
	if path := b.exposedBy(call); path != "" {
		return changing + path + holdsSecrets
	}
	if call.From != "" && b.isOutside(call.From) && !b.policy.allowsSocket(call.From) {
		return "moving the socket " + call.From // it might get the name of one that can be reached
	}
	if b.policy.StopsGit != nil && isGitsFirstStep(call) {
		if refusal := b.policy.StopsGit(call.Process.Dir(), call.Process.Args()); refusal != "" {
			return refusal
		}
	}
	for _, path := range []string{call.Path, call.From} {
		if path != "" && !b.mayChange(path, call.Op) {
			return writing + path
		}
	}
	return ""
}

func (b *Box) mayChange(path string, op watch.Op) bool {
	if b.policy.Access(path) != Write || op == watch.Remove && b.policy.keeps(path) {
		return false
	}
	switch op {
	case watch.Rename, watch.Exchange, watch.Create: // these may replace a directory
		return !b.policy.isFixed(path)
	case watch.Mkdir, watch.Remove:
		return b.policy.Access(filepath.Dir(path)) == Write
	default:
		return true
	}
}

// isInMemory knows the name that the kernel gives a file of memfd_create, which lies in no directory.
func isInMemory(path string) bool {
	return strings.HasPrefix(path, "/memfd:") && strings.HasSuffix(path, " (deleted)")
}

// isGitsFirstStep knows the calls at whose failure a merge or a rebase gives up with nothing changed.
func isGitsFirstStep(call watch.Call) bool {
	name := filepath.Base(call.Path)
	return call.Op == watch.Write && name == "ORIG_HEAD.lock" || call.Op == watch.Mkdir && name == "rebase-merge"
}

// Hides implements watch.Guard. A mount that hides a file is gone once the person replaces that.
func (b *Box) Hides(path string) bool {
	hidden := b.policy.Access(path) == Hidden
	if hidden && exists(path) {
		b.note("reading " + path)
	}
	return hidden
}

// AllowsUnseenRead implements watch.Guard. To refuse is to refuse every file, so that is only for known secrets.
func (b *Box) AllowsUnseenRead() bool {
	if b.unmounted {
		b.note(unseenCall)
	}
	return !b.unmounted
}

// AllowsSocket implements watch.Guard. A socket that is younger than the command is left to the kernel.
func (b *Box) AllowsSocket(path string) bool {
	if !b.isOutside(path) || b.policy.allowsSocket(path) {
		return true
	}
	b.note("connecting to the socket " + path)
	return false
}

func (b *Box) isOutside(socket string) bool {
	if name, abstract := strings.CutPrefix(socket, "@"); abstract {
		// Before Linux 6.12 the kernel refuses none of these, so the desktop's are known by name.
		return strings.HasPrefix(name, "/tmp/.X11-unix/") || strings.HasPrefix(name, "/tmp/dbus-")
	}
	info, err := os.Lstat(socket)
	return err == nil && info.Mode().Type() == fs.ModeSocket && info.ModTime().Before(b.started)
}

// Connects implements watch.Guard.
func (b *Box) Connects() bool { return b.policy.Offline }

// AllowsAddress implements watch.Guard.
func (b *Box) AllowsAddress(address netip.AddrPort) bool {
	if b.proxy != nil && address == b.proxy.address || b.servers.has(address) ||
		allowsAddress(b.policy.Hosts, address) {
		return true
	}
	if !address.Addr().IsLoopback() || watch.IsServed(address.Port()) {
		b.note("connecting to " + address.String())
	}
	return false
}

// Listening implements watch.Guard.
func (b *Box) Listening(server watch.Server) { b.servers.add(server) }

// ListeningAt implements watch.Guard. The path may by now lead to a socket from outside, which is older.
func (b *Box) ListeningAt(path string) {
	if born := birthTime(path); born.After(b.started) && b.policy.Access(path) == Write && !b.policy.allowsSocket(filepath.Dir(path)) {
		b.servers.addSocket(path, born)
	}
}
