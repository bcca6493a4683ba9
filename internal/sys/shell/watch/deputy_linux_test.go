//go:build amd64 || arm64

package watch

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// delegating has a deputy make every change.
type delegating struct{ Guard }

func (delegating) Performs(Call) bool         { return false }
func (delegating) Refuses(Call) syscall.Errno { return 0 }
func (delegating) Delegates(string) bool      { return true }
func (delegating) Permits(Call) bool          { return true }

func TestAChangeThatAKilledDeputyHadBegunIsMadeOnce(t *testing.T) {
	exchange := func(a, b string) error {
		return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
	}
	link := func(a, b string) error { return unix.Link(a, b+"2") }
	for name, test := range map[string]struct {
		call    func(a, b string) error
		becomes string
	}{"rename": {unix.Rename, "b"}, "exchange": {exchange, "b"}, "link": {link, "b2"}} {
		for _, wasMade := range []bool{false, true} {
			dir, listeners, done := project(t), make(chan *Listener), make(chan error, 1)
			a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
			go OnThrowawayThread(func() {
				fd, err := Install(Extras{})
				assert.NoError(t, err)
				listeners <- Adopt(fd)
				done <- test.call(a, b)
			})
			killed := <-listeners
			r, err := killed.receive().decode(signatures())
			require.NoError(t, err)
			killed.journal.begun = attempt{r.id, r.source.inode()}
			r.close()
			if wasMade {
				require.NoError(t, test.call(a, b))
			}

			heirOf(t, killed).Serve(Handler{Guard: delegating{}})
			assert.NoError(t, <-done, name, wasMade)
			content, _ := os.ReadFile(filepath.Join(dir, test.becomes))
			assert.Equal(t, "a\n", string(content), name, wasMade)
		}
	}
}

func TestACallThatIsHeldStillGoesOnWaiting(t *testing.T) {
	dir, listeners, done := project(t), make(chan *Listener), make(chan error, 1)
	go OnThrowawayThread(func() {
		fd, err := Install(Extras{})
		assert.NoError(t, err)
		listeners <- Adopt(fd)
		done <- unix.Mkdir(filepath.Join(dir, "new"), 0o755)
	})
	listener := <-listeners
	defer listener.Close()
	n := listener.receive()
	assert.True(t, listener.holdStill(n))
	listener.finish(n, unix.EDOM)
	assert.Equal(t, unix.EDOM, <-done)
	assert.False(t, listener.holdStill(n))
}
