//go:build e2e

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const everyBlock = "# Caching\n\nThe **cache** is keyed by `path`, so a *rename* is a ~~hit~~ miss. See [the notes](https://example.org/notes).\n\n" +
	"1. Stat the file\n2. Read it\n   - unless it is 漢字\n\n- [x] measured\n- [ ] tuned\n\n> Make it right, and then make it fast.\n\n" +
	"| Cache | Hits | What it holds |\n|:--|--:|:--|\n| stat | 97% | The size and time of each file that a tool has looked at |\n| text | 4% | Content |\n\n" +
	"```go\n// size is 0 for a missing file.\nfunc size(path string) int64 {\n\tinfo, _ := os.Stat(path + \".tmp\")\n\treturn info.Size() * 2\n}\n```\n\n---\n\nThe end."

func (w *world) git(args ...string) {
	w.t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.org"}, args...)...)
	cmd.Dir, cmd.Env = w.path("."), w.env
	out, err := cmd.CombinedOutput()
	require.NoError(w.t, err, string(out))
}

func TestTheSplashListsWhatIsLoadedAndDoesNotDelayTyping(t *testing.T) {
	w := quietWorld(t, object{"quietStartup": false})
	w.write("AGENTS.md", "Be brief.")
	w.write(filepath.Join(w.agentDir, "prompts", "review.md"), "Review $1")
	w.write(filepath.Join(w.agentDir, "skills", "deploy", "SKILL.md"), "---\nname: deploy\ndescription: Ships it\n---\n")
	s := w.terminal(100, 26)
	s.typeText("Typed at once")
	s.await("Typed at once", "AGENTS.md", "review", "deploy")
	s.snapshot("splash")
}

func TestMarkdownIsDrawnWithLinksWhereTheTerminalHasThem(t *testing.T) {
	w := quietWorld(t, object{"terminal": object{"hyperlinks": true}})
	w.model.Play(say(everyBlock))
	s := w.terminal(100, 44, "Explain the cache")
	s.awaitReply("The end.")
	s.awaitWritten(";https://example.org/notes")
	keyword, _ := s.colors("func size")
	comment, _ := s.colors("// size")
	assert.NotEqual(t, keyword, comment)
	s.snapshot("markdown")
}

func TestAnEditIsUnifiedAndWithRoomSplit(t *testing.T) {
	w := quietWorld(t, nil)
	const before = "package main\n\n// total adds the prices.\nfunc total(prices []int) (sum int) {\n\tfor _, price := range prices {\n\t\tsum += price\n\t}\n\treturn sum\n}\n"
	w.model.Play(
		call("write", object{"path": "total.go", "content": before}),
		call("edit", object{"path": "total.go", "edits": []object{
			{"oldText": "adds the prices.", "newText": "adds the prices, with tax."},
			{"oldText": "\t\tsum += price\n", "newText": "\t\tlog.Println(\"adding\", price)\n\t\tsum += price * 120 / 100\n"},
		}}),
	)
	s := w.terminal(100, 40, "Add the tax")
	s.awaitReply("done")
	s.await("+3 -2")
	s.until("changed words that stand out", func() bool {
		_, line := s.colors("// total adds the prices,")
		_, word := s.colors("with tax")
		return word != "" && word != line
	})
	s.snapshot("diff")
}

func TestTheFooterFollowsGit(t *testing.T) {
	w := quietWorld(t, nil)
	w.write("kept.txt", "one\n")
	w.git("init", "--quiet", "--initial-branch", "trunk")
	w.git("add", ".")
	w.git("commit", "--quiet", "--message", "Start")
	s := w.terminal(100, 14)
	s.await("· trunk ·")
	s.submit("!echo two >>kept.txt; touch new staged; git add staged")
	s.await("trunk ●1 ~1 U1")
	s.submit("Hello")
	s.awaitReply("done")
	s.snapshot("footer")
}

func TestPisOwnThemeFileLoadsAndABadOneIsNamed(t *testing.T) {
	w := quietWorld(t, object{"theme": "Mine"})
	theirs := w.read(installed(t, "../.tools/pi/node_modules/@earendil-works/pi-coding-agent/dist/modes/interactive/theme/dark.json"))
	mine := strings.Replace(theirs, `"name": "dark"`, `"name": "mine"`, 1)
	mine = strings.Replace(mine, `"mdHeading":`, `"mdHeading": "#123456", "was":`, 1)
	w.write(filepath.Join(w.agentDir, "themes", "mine.json"), "\ufeff"+strings.ReplaceAll(mine, "\n", "\r\n"))
	w.write(filepath.Join(w.agentDir, "themes", "torn.json"), `{"name": "torn", "colors": {`)
	w.model.Play(say("# Heading"))
	s := w.terminal(200, 20, "Hello")
	s.await("torn.json", "the theme is not loaded")
	s.awaitColor("Heading", "#123456")
}

func TestTheThemeFollowsTheTerminal(t *testing.T) {
	w := quietWorld(t, nil)
	w.model.Play(call("bash", object{"command": "true"}))
	s := w.terminal(80, 20, "Hello")
	s.awaitColor("bash", darkSuccess)
	s.setDark(false)
	s.until("another green", func() bool {
		now, _ := s.colors("bash")
		return now != "" && now != darkSuccess
	})
}

func TestNoColorSendsNone(t *testing.T) {
	w := quietWorld(t, object{"quietStartup": false})
	w.env = append(w.env, "NO_COLOR=1")
	w.write("a.txt", "old\n")
	w.model.Play(call("edit", object{"path": "a.txt", "edits": []object{{"oldText": "old", "newText": "new"}}}), say(everyBlock))
	s := w.terminal(100, 60, "Hello")
	s.awaitReply("The end.")
	s.await("- old", "+ new")
	assert.NotRegexp(t, `\x1b\[([0-9]+;)*([349][0-8]|10[0-7])([;:][0-9;:]*)?m`, s.written())
}
