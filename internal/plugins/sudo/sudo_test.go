package sudo

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/shell"
)

func TestTheGuardFindsEachSudoThatMayPrompt(t *testing.T) {
	for _, line := range []string{
		"sudo ls", "/usr/bin/sudo ls", "sudo apt install -v x", "sudo apt -n x", "sudo -k ls", "sudo -i", "sudo -s",
		"sudo -u n ls",
		"echo $(sudo id)", "ls && sudo ls", "ls | sudo tee a", "A=1 env nice -n 5 sudo ls",
		"echo a | xargs sudo rm", "$SUDO ls",
		"bash -c 'eval \"sudo ls\"'", `s\udo ls`, "if true; then sudo ls; fi", "echo pw | sudo -S ls",
		"sh <<E\nsudo ls\nE", "sudoedit a", "sudo ls 'a",
	} {
		assert.True(t, mayPrompt(line), line)
	}
	for _, line := range []string{
		"sudo -n ls", "sudo -En ls", "sudo -u a --non-interactive ls", "sudo -l", "sudo -l ls", "sudo -v", "sudo -K",
		"sudo -k", "sudo --version",
		"echo sudo ls", "git commit -m 'use sudo here'", "ls # sudo ls", "cat <<'E'\nsudo ls\nE", "which sudo",
		"command -v sudo", "pseudo ls", "ls 'a",
	} {
		assert.False(t, mayPrompt(line), line)
	}
}

func TestACommandIsOneProgramWithItsArguments(t *testing.T) {
	for line, want := range map[string]invocation{
		`apt-get install -y "a b"`: {"root", []string{"apt-get", "install", "-y", "a b"}},
		`sudo -n ls '*'`:           {"root", []string{"ls", "*"}},
		`sudo -u postgres psql -l`: {"postgres", []string{"psql", "-l"}},
		`sh -c 'ls | wc >$HOME/n'`: {"root", []string{"sh", "-c", "ls | wc >$HOME/n"}},
	} {
		got, err := readInvocation(line)
		require.NoError(t, err, line)
		assert.Equal(t, want, got)
	}
	for _, line := range []string{
		"", "ls 'a", "ls; id", "ls | wc", "ls &", "ls >a", ">a ls", "ls $A", "ls $(id)", "ls *", "ls ~", "A=1 ls",
		"(ls)", "time ls", "sudo", "sudo -i",
	} {
		_, err := readInvocation(line)
		assert.Error(t, err, line)
	}
}

func FuzzReadOrder(f *testing.F) {
	f.Add("sudo -u a sh -c 'ls' <<E\nE")
	f.Fuzz(func(t *testing.T, line string) {
		if o, err := readInvocation(line); err == nil {
			require.NotEmpty(t, o.argv)
		}
	})
}

func TestThePasswordIsDroppedInEachWay(t *testing.T) {
	for way, drop := range map[string]func(*cache){
		"time":     func(*cache) { time.Sleep(time.Minute) },
		"forget":   (*cache).forget,
		"rejected": func(c *cache) { c.judge(rejected) },
		"doubt":    func(c *cache) { c.judge(doubtful) },
	} {
		synctest.Test(t, func(t *testing.T) {
			c := &cache{ttl: time.Minute}
			c.keep("secret")
			for _, v := range []verdict{doubtful, accepted, doubtful, unused} {
				c.judge(v)
			}
			kept, _ := c.get()
			require.Equal(t, "secret", kept)
			drop(c)
			synctest.Wait()
			assert.Empty(t, c.password, way)
		})
	}
}

func TestNoPieceOfOutputShowsThePassword(t *testing.T) {
	var short, long tail
	for _, piece := range []string{"one\nis hun", "ter2\nhun\x1b[0mter2\nlast\n"} {
		_, _ = short.Write([]byte(piece))
	}
	assert.Equal(t, "one\n[redacted]\n[redacted]\nlast", short.scrubbed("", "hunter2"))
	_, _ = long.Write([]byte("hunter2\n" + strings.Repeat("x", shell.MaxBytes/2-5)))
	assert.NotContains(t, long.scrubbed("hunter2"), "ter2")
}
