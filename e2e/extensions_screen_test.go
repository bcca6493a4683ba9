//go:build e2e

package e2e

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

// between returns the screen's lines from one that matches to the next that does, less the blanks around them.
func (s *screen) between(first, last string) (lines []string) {
	for line := range strings.SplitSeq(s.text(), "\n") {
		if lines != nil || regexp.MustCompile(first).MatchString(line) {
			lines = append(lines, strings.TrimSpace(line))
			if regexp.MustCompile(last).MatchString(line) {
				break
			}
		}
	}
	return lines
}

func TestPisExamplesDrawWhatTheyDrawInPi(t *testing.T) {
	w := extensionWorld(t)
	args := []string{"--no-session"}
	for _, name := range []string{"overlay-test", "custom-footer", "message-renderer", "todo", "modal-editor"} {
		examples := "../.tools/pi/node_modules/@earendil-works/pi-coding-agent/examples/extensions"
		args = append(args, "-e", installed(t, filepath.Join(examples, name+".ts")))
	}
	w.model.Charge(scripted.Usage{Input: 1200, Output: 80})
	play := func(agent program, name string) (drawn [][]string) {
		s := w.emulate(w.command(agent, args...), 100, 40)
		s.await("INSERT")
		s.submit("/status warn Disk is full")
		s.await("[WARN] Disk is full")
		w.model.Play(call("todo", object{"action": "add", "text": "Buy milk"}), say("Noted."))
		s.submit("Remember the milk")
		s.await("Noted.", "Added #1")
		drawn = append(drawn, s.between(`todo add`, `Added #1`))

		s.submit("/footer")
		s.await("Custom footer enabled", "↑2.4k ↓160 $0.010 ")
		drawn = append(drawn, s.between(`↑2\.4k`, `↑2\.4k`))
		s.typeText("abc")
		s.await("abc")
		s.press("escape")
		s.await("NORMAL")
		s.typeText("0x")
		s.awaitGone("abc")
		drawn = append(drawn, s.between(`^ *bc`, `NORMAL`))
		s.portray("extension-editor-" + name)
		s.typeText("xxi")

		s.await("INSERT")
		s.submit("/overlay-test")
		s.await("Overlay Test")
		s.typeText("query")
		s.await("query")
		x, y := s.find("Overlay Test")
		var overlay []string
		for _, line := range strings.Split(s.text(), "\n")[y-1 : y+16] {
			overlay = append(overlay, regexp.MustCompile(`[╭│╰].*[╮│╯]`).FindString(line))
		}
		drawn = append(drawn, append(overlay, strings.Repeat("→", x)+strings.Repeat("↓", y)))
		s.portray("extension-overlay-" + name)
		s.press("escape")
		s.awaitGone("Overlay Test")
		return drawn
	}
	theirs := play(pi, "pi")
	assert.NotContains(t, theirs, []string(nil))
	assert.Equal(t, theirs, play(archimedes, "ours"))
}

func TestAnExtensionsComponentsKeysAndCompletionsInOurTerminal(t *testing.T) {
	w := extensionWorld(t)
	w.extension("parts", `
		const { Text } = require("@earendil-works/pi-tui");
		let seen = "";
		pi.on("session_start", (_event, { ui }) => {
			ui.setHeader(() => new Text("OWN HEADER", 1, 0));
			ui.setWidget("plain", ["a widget\x1b]0;stolen title\x07\x1b[2J of lines"], { placement: "belowEditor" });
			ui.setStatus("parts", ui.theme.fg("accent", "parts ready"));
			ui.onTerminalInput((data) => { seen += data; return data === "§" ? { data: "$" } : undefined; });
		});
		pi.registerShortcut("ctrl+alt+u", { handler: ({ ui }) => ui.setEditorText(ui.getEditorText().toUpperCase()) });
		pi.registerEntryRenderer("note", (entry) => new Text("NOTE " + entry.data, 0, 0));
		pi.registerMarkdownTransformer((markdown) => markdown.replace("colour", "color"));
		pi.registerCommand("note", {
			getArgumentCompletions: (start) => ["apples", "pears"].filter((f) => f.startsWith(start)).map((f) => ({ value: f, label: f })),
			handler: (args) => pi.appendEntry("note", args),
		});
		command("seen", async (_args, { ui }) => {
			const answer = await ui.input("Password?");
			ui.notify("length " + answer.length + ", overheard " + seen.includes(answer));
		});
		command("freeze", (_args, { ui }) => ui.custom(() => ({ render: () => ["FROZEN"], invalidate() {}, handleInput() { for (;;); } })));
		command("bye", (_args, ctx) => ctx.shutdown());`)
	w.extension("broken", `throw new Error("no licence file");`)
	s := w.terminal(100, 30)
	s.await("OWN HEADER", "a widget of lines", "parts ready")
	assert.NotContains(t, s.written(), "stolen title")
	s.typeText("cost §5")
	s.await("cost $5")
	s.press("ctrl+alt+u")
	s.await("COST $5")
	w.model.Play(say("Any colour."))
	s.press("enter")
	s.await("Any color.")

	s.typeText("/note pe")
	s.await("pears")
	s.press("tab")
	s.await("/note pears")
	s.press("enter")
	s.await("NOTE pears")
	s.submit("/seen")
	s.await("Password?", "enter answer")
	s.portray("extension-dialog")
	s.submit("hunter2")
	s.await("length 7, overheard false")

	s.submit("/freeze")
	s.await("FROZEN")
	s.typeText("x")
	s.await("the extension parts does not answer", "Ask for anything")
	s.submit("/reload")
	s.await("OWN HEADER", "NOTE pears")

	s.submit("/plugins")
	s.await("broken", "failed", "no licence file")
	s.portray("extension-switches")
	s.press("down", "enter")
	s.awaitGone("parts ready")
	s.press("enter")
	s.await("parts ready")
	s.press("escape")
	s.submit("/bye")
	assert.Zero(t, s.awaitExit())
}
