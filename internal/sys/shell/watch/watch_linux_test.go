//go:build amd64 || arm64

package watch

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"archimedes/internal/store/safefile"
)

// callsOf returns the calls that work makes on the filter's thread, or in processes that it starts.
func callsOf(t *testing.T, dir string, work func()) (calls []string) {
	names := []string{"write", "truncate", "chmod", "create", "mkdir", "remove", "rename", "exchange", "unreadable"}
	listeners := make(chan *Listener)
	go OnThrowawayThread(func() {
		fd, err := Install(Extras{})
		assert.NoError(t, err)
		listeners <- Adopt(fd)
		work()
	})
	listener := <-listeners
	defer listener.Close()
	listener.Serve(Handler{Before: func(call Call) {
		calls = append(calls, strings.Join(strings.Fields(strings.ReplaceAll(names[call.Op]+" "+call.From+" "+call.Path,
			dir+"/", "")), " "))
	}})
	assert.False(t, listener.InUse())
	return calls
}

func project(t *testing.T) string {
	dir := safefile.RealPath(t.TempDir())
	cmd := exec.Command("sh", "-ec", "echo a >a; echo b >b; mkdir d; ln -s a link; ln -s d way")
	cmd.Dir = dir
	require.NoError(t, cmd.Run())
	return dir
}

func TestAShellsCallsAreToldByTheirRealPaths(t *testing.T) {
	for script, want := range map[string][]string{
		"cat a >/dev/null; ls; echo >/dev/stdout; mkdir -p d": nil,
		"echo >link; cd way; echo >>new":                      {"write a", "write d/new"},
		"rm link; mv a way/; mv b d/a":                        {"remove link", "rename a d/a", "rename b d/a"},
		"chmod 600 link; ln a c; mkdir e; mv d/ e/":           {"chmod a", "create a c", "mkdir e", "rename d e/d"},
	} {
		dir := project(t)
		cmd := exec.Command("bash", "-c", script)
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, new(strings.Builder), new(strings.Builder)
		started := make(chan error, 1)
		go func() {
			if assert.NoError(t, <-started) {
				_ = cmd.Wait()
			}
		}()
		assert.Equal(t, want, callsOf(t, dir, func() { started <- cmd.Start() }), script)
	}
}

func TestTheKernelSaysWhichFlagsItKnows(t *testing.T) {
	assert.True(t, knowsFlag(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW))
	assert.False(t, knowsFlag(1<<30))
}

func TestTheRarerCalls(t *testing.T) {
	dir := project(t)
	in := func(name string) string { return filepath.Join(dir, name) }
	calls := callsOf(t, dir, func() {
		for _, flags := range []uint64{unix.O_RDONLY, unix.O_RDWR} {
			fd, err := unix.Openat2(unix.AT_FDCWD, in("a"), &unix.OpenHow{Flags: flags})
			assert.NoError(t, err)
			assert.NoError(t, unix.Fchmod(fd, 0o600))
			assert.NoError(t, unix.Close(fd))
		}
		assert.NoError(t, os.Truncate(in("b"), 0))
		assert.NoError(t, unix.Renameat2(unix.AT_FDCWD, in("a"), unix.AT_FDCWD, in("b"), unix.RENAME_EXCHANGE))
		var parameters [120]byte
		_, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 1, uintptr(unsafe.Pointer(&parameters)), 0)
		assert.Equal(t, unix.ENOSYS, errno)
		_, _, _ = unix.Syscall(0x40000000|unix.SYS_GETPID, 0, 0, 0)
	})
	assert.Equal(t, []string{"chmod a", "write a", "chmod a", "truncate b", "exchange a b", "unreadable"}, calls)
}

func heirOf(t *testing.T, killed *Listener) *Listener {
	var fds []int
	for _, fd := range killed.FDs() {
		held, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		require.NoError(t, err)
		fds = append(fds, held)
	}
	killed.Close()
	heir := Inherit(fds)
	t.Cleanup(heir.Close)
	return heir
}

func TestAnHeirAnswersTheCallsThatAKilledHolderHadReceived(t *testing.T) {
	dir, listeners, done := project(t), make(chan *Listener), make(chan error)
	go OnThrowawayThread(func() {
		fd, err := Install(Extras{})
		assert.NoError(t, err)
		listeners <- Adopt(fd)
		cmd := exec.Command("bash", "-c", "mkdir one & mkdir two; wait")
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, new(strings.Builder), new(strings.Builder)
		done <- cmd.Run()
	})
	killed := <-listeners
	for received := 0; received < 2; {
		if n := killed.receive(); n.number == unix.SYS_OPENAT || n.number == unix.SYS_RT_SIGACTION {
			killed.goOn(n)
		} else {
			received++
		}
	}
	heir := heirOf(t, killed)
	var made []string
	go func() { assert.NoError(t, <-done) }()
	heir.Serve(Handler{Before: func(call Call) { made = append(made, filepath.Base(call.Path)) }})
	assert.ElementsMatch(t, []string{"one", "two"}, made)
	assert.DirExists(t, filepath.Join(dir, "two"))
}
