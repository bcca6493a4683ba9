//go:build e2e

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// mixer interleaves a person and the agent. Each of the person's saves has a line that nothing else has.
type mixer struct {
	*world
	c      *client
	random *rand.Rand
	count  int
	// given has the lines that the person has themselves written over.
	given map[string]bool
}

// $REWIND_SEEDS asks for more.
func TestNothingOfThePersonsIsEverLost(t *testing.T) {
	seeds, _ := strconv.Atoi(os.Getenv("REWIND_SEEDS"))
	for seed := range max(seeds, 6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &mixer{world: newWorld(t), random: rand.New(rand.NewPCG(uint64(seed), 0)), given: map[string]bool{}}
			m.write(".gitignore", "data\n.env\n")
			for _, path := range []string{"a", "b", ".env", "data/x", "../outside"} {
				m.save(path)
			}
			if seed%2 == 0 {
				commitAll(m.world)
			}
			m.c = m.rpc(archimedes, "--permission", "full")
			m.c.prompt("Hello")
			deeds := []func(){
				m.saveAny, m.saveAny, m.edit, m.command, m.command, m.command, m.command, m.saveDuringACommand,
				m.saveDuringACommand,
				m.deleteAny, m.deleteAny, m.saveOutsideDuringACommand, m.chmodDuringACommand,
				m.killDuringACommand, m.revert, m.revert, m.revertOne, m.acceptOne, m.regret, m.undo,
			}
			for range 36 {
				pick(m, deeds...)()
			}
			m.revert()
		})
	}
}

func pick[T any](m *mixer, among ...T) T { return among[m.random.IntN(len(among))] }

func (m *mixer) anyPath() string { return pick(m, "a", "b", "c", ".env", "data/x", "results/x") }

func (m *mixer) saveAny() { m.save(m.anyPath()) }

// deleteAny gives up no line: one that the agent has copied must stay in the copy.
func (m *mixer) deleteAny() {
	path := pick(m, m.anyPath(), m.anyPath(), "../outside")
	m.t.Log("the person deletes", path)
	_ = os.Remove(m.path(path))
}

// save appends or replaces, in place or by a rename, as editors do.
func (m *mixer) save(path string) {
	m.count++
	old, _ := os.ReadFile(m.path(path))
	if pick(m, true, false, false) {
		for _, line := range personsLine.FindAllString(string(old), -1) {
			m.given[line] = true
		}
		old = nil
	}
	m.t.Log("the person saves", path, m.count)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(m.path(path)), 0o755))
	written := m.write(pick(m, path, path+"~"), fmt.Sprintf("%sperson %d.\n", old, m.count))
	if written != m.path(path) {
		require.NoError(m.t, os.Rename(written, m.path(path)))
	}
}

var personsLine = regexp.MustCompile(`person \d+\.`)

func (m *mixer) script() string {
	m.count++
	return strings.NewReplacer("N", strconv.Itoa(m.count), "P", m.anyPath(), "O", m.anyPath()).Replace(pick(m,
		"echo agent N >>P", "echo agent N >P", "sed -i '1i agent N' P", "rm P", "mv P O", "mv P O", "cp P O",
		"cat P >>O && rm P",
		"gzip -f P", "gunzip -f P.gz", "mv -T data results", "mv -T results data", "rm -r data", "chmod 600 P",
		"cp P O", "cp ../outside P", "cat a b >c", "gzip -kf P", "echo agent N 3<P >>/dev/fd/3",
		"echo P >../list; xargs cat <../list | tac >>../part; cat ../part >>O; rm ../part",
		"ln P h && echo agent N >>h; rm h",
		"git add -A && git -c user.name=T -c user.email=t@example.com commit -qm N",
	))
}

func (m *mixer) start(script string) {
	script = pick(m, "", "", "", "# unwatched\n") + script
	m.t.Logf("the agent runs %q", script)
	m.model.Play(running(script))
	m.c.do("prompt", "message", "Work")
}

func (m *mixer) edit() {
	m.count++
	path := m.anyPath()
	m.t.Log("the agent writes", path)
	m.model.Play(call("read", object{"path": path}), call("write", object{
		"path": path, "content": fmt.Sprintln("agent", m.count),
	}))
	m.c.prompt("Work")
}

func (m *mixer) command() {
	m.start(m.script())
	m.c.until("agent_settled")
}

func (m *mixer) saveDuringACommand() {
	m.start(pausing(m.script(), m.script()))
	m.awaitPause()
	m.saveAny()
	m.write("../go", "")
	m.c.until("agent_settled")
}

func (m *mixer) saveOutsideDuringACommand() {
	m.start(pausing(pick(m, ":", "[ -e ../outside ] || echo agent >../outside"), "mv ../outside "+m.anyPath()))
	m.awaitPause()
	m.save("../outside")
	m.write("../go", "")
	m.c.until("agent_settled")
}

func (m *mixer) chmodDuringACommand() {
	path := pick(m, "a", "b", "c")
	m.start(pausing("echo agent >>"+path, ""))
	m.awaitPause()
	m.t.Log("the person changes the mode of", path)
	m.sh("if [ -x " + path + " ]; then chmod 640 " + path + "; else chmod 750 " + path + "; fi; touch ../go")
	m.c.until("agent_settled")
	mode := m.sh("stat -c %a " + path)
	m.revert()
	require.Equal(m.t, mode, m.sh("stat -c %a "+path))
}

func (m *mixer) killDuringACommand() {
	m.start(pausing(m.script()+"; echo $$ >../pid", ""))
	m.awaitPause()
	m.saveAny()
	m.t.Log("kill -9")
	m.c.kill()
	require.Eventually(m.t, func() bool { return !lives(m.read("../pid")) }, patience, time.Millisecond)
	m.saveAny()
	m.c = m.rpc(archimedes, "--permission", "full", "--continue")
	m.c.slash("/rewind-list", 0)
}

// disk has each file's content, unpacked.
func (m *mixer) disk() map[string]string {
	files := map[string]string{}
	require.NoError(m.t, filepath.WalkDir(m.project, func(path string, entry fs.DirEntry, err error) error {
		if entry.Name() == ".git" {
			return fs.SkipDir
		}
		if content, err := os.ReadFile(path); err == nil {
			if packed, err := gzip.NewReader(bytes.NewReader(content)); err == nil {
				content, _ = io.ReadAll(packed)
			}
			files[strings.TrimPrefix(path, m.project+"/")] = string(content)
		}
		return err
	}))
	return files
}

func (m *mixer) slash(command string, option int) {
	m.t.Logf("%s (%d): %s", command, option, m.c.slash(command, option))
}

// keeps checks that a command which the person does not let overwrite leaves each of their lines in the project.
func (m *mixer) keeps(command string) {
	before := m.disk()
	m.slash(command, leaveAlone)
	outside, _ := os.ReadFile(m.path("../outside"))
	after := strings.Join(slices.Collect(maps.Values(m.disk())), "") + string(outside)
	for path, content := range before {
		for _, line := range personsLine.FindAllString(content, -1) {
			require.True(m.t, m.given[line] || strings.Contains(after, line), "%s is lost from %s", line, path)
		}
	}
}

func (m *mixer) revert() { m.keeps("/rewind-revert") }

func (m *mixer) revertOne() { m.keeps("/rewind-revert-file " + m.anyPath() + pick(m, "", "", ".gz")) }

func (m *mixer) acceptOne() { m.keeps("/rewind-accept-file " + m.anyPath()) }

// reverses checks that whatever a command replaces can be had back, to the byte.
func (m *mixer) reverses(command, opposite string, again bool) {
	before := m.disk()
	m.slash(command, overwrite)
	if maps.Equal(before, m.disk()) {
		return
	}
	m.slash(opposite, overwrite)
	require.Equal(m.t, before, m.disk())
	if again {
		m.slash(command, leaveAlone)
	}
}

func (m *mixer) regret() { m.reverses("/rewind-revert", "/rewind-undo", false) }

func (m *mixer) undo() { m.reverses("/rewind-undo", "/rewind-redo", pick(m, true, false)) }
