//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// boxHome is where a box's own processes see its home. No such folder exists outside.
const boxHome = "/run/box"

// box is another machine: a real sshd, started for each connection to a loopback port, with a home of its own and
// without the person's. The connections pass through the test, which can cut them.
type box struct {
	world *world
	// home is where the test sees the box's home.
	home, dir string
	port      string

	mu sync.Mutex
	// budget is the bytes that pass before all connections are cut. With none, that does not happen.
	budget int
	// down refuses new connections.
	down bool
	// received counts the bytes that have come to it.
	received int
	open     []net.Conn
}

func (w *world) box() *box {
	b := &box{world: w, home: w.t.TempDir(), dir: w.t.TempDir()}
	w.sh("cd " + b.dir + `; for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done
		echo "box $(cat host.pub)" >known_hosts`)
	w.write(filepath.Join(b.dir, "sshd_config"), fmt.Sprintf(`HostKey %[1]s/host
		AuthorizedKeysFile %[1]s/user.pub
		StrictModes no
		UsePAM no
		PermitUserRC no
		AcceptEnv *
		SetEnv HOME=%[2]s PATH=%[2]s/bin:/usr/bin:/bin TMPDIR=/run/tmp
		`, b.dir, boxHome))
	w.write(filepath.Join(b.dir, "ssh_config"), fmt.Sprintf(`HostName 127.0.0.1
		HostKeyAlias box
		UserKnownHostsFile %[1]s/known_hosts
		IdentityFile %[1]s/user
		IdentitiesOnly yes
		SendEnv *_KEY
		`, b.dir))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	_, b.port, _ = net.SplitHostPort(listener.Addr().String())
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { b.serve(conn) })
		}
	})
	w.t.Cleanup(func() {
		assert.NoError(w.t, listener.Close())
		b.cut(true)
		serving.Wait()
	})
	return b
}

// installed puts our program on the box's PATH, which saves copying it.
func (b *box) installed() *box {
	require.NoError(b.world.t, os.Mkdir(filepath.Join(b.home, "bin"), 0o755))
	require.NoError(b.world.t, os.Symlink(b.world.command(archimedes).Path, filepath.Join(b.home, "bin", "archimedes")))
	return b
}

func (b *box) sshArgs() []string {
	return []string{"-F", filepath.Join(b.dir, "ssh_config"), "-p", b.port}
}

// config is its entry in the settings, with more members.
func (b *box) config(more object) object {
	entry := object{"ssh": "box", "args": b.sshArgs()}
	maps.Copy(entry, more)
	return entry
}

func (b *box) serve(conn net.Conn) {
	defer conn.Close()
	b.mu.Lock()
	down := b.down
	b.open = append(b.open, conn)
	b.mu.Unlock()
	if down {
		return
	}
	const enter = `mount -t tmpfs box /run; mkdir /run/sshd /run/tmp $1; mount --bind "$2" $1; mount -t tmpfs none "$3"
		exec /usr/sbin/sshd -i -f "$4"`
	sshd := exec.Command("unshare", "--mount", "sh", "-ec", enter, "sh", boxHome, b.home, b.world.home,
		filepath.Join(b.dir, "sshd_config"))
	in, _ := sshd.StdinPipe()
	out, _ := sshd.StdoutPipe()
	if !assert.NoError(b.world.t, sshd.Start()) {
		return
	}
	go func() {
		_, _ = io.Copy(metered{b, in, true}, conn)
		_ = in.Close()
		_ = out.Close()
	}()
	_, _ = io.Copy(metered{b, conn, false}, out)
	_ = conn.Close()
	_ = sshd.Wait()
}

type metered struct {
	box *box
	to  io.Writer
	in  bool
}

func (m metered) Write(data []byte) (int, error) {
	b := m.box
	b.mu.Lock()
	allowed, cuts := len(data), b.budget > 0 && b.budget <= len(data)
	if cuts {
		allowed = b.budget - 1
	}
	b.budget = max(0, b.budget-len(data))
	if m.in {
		b.received += allowed
	}
	down := b.down
	b.mu.Unlock()
	written, err := m.to.Write(data[:allowed])
	if cuts {
		b.cut(down)
		return written, io.ErrClosedPipe
	}
	return written, err
}

func (b *box) change(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
}

// cut ends all connections, and says whether new ones are refused from now on.
func (b *box) cut(down bool) {
	b.change(func() {
		for _, conn := range b.open {
			_ = conn.Close()
		}
		b.open, b.down = nil, down
	})
}

// takeReceived returns the bytes that have come since the last time.
func (b *box) takeReceived() (bytes int) {
	b.change(func() { bytes, b.received = b.received, 0 })
	return bytes
}

// awaitPID waits for a process to write its id to a file in the top of a checkout.
func (b *box) awaitPID(name string) (pid int) {
	require.Eventually(b.world.t, func() bool {
		found, _ := filepath.Glob(filepath.Join(b.home, ".cache/archimedes/worker/*/*", name))
		for _, file := range found {
			pid, _ = strconv.Atoi(strings.TrimSpace(b.world.read(file)))
		}
		return pid != 0
	}, patience, time.Millisecond)
	return pid
}
