//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/environ"
)

const (
	findings = `{"summary": "The discount is wrong for large orders.", "findings": [
		{"file": "./notes.txt", "line": 1, "severity": "low", "title": "The note is out of date", "detail": "Say 10%."},
		{"file": "cart.js", "line": 2, "severity": "high", "title": "The discount is added",
			"detail": "Any order over 100 costs more. Subtract ` + "`discount`" + ` instead."}]}`
	noFindings = `{"summary": "It looks right.", "findings": []}`
)

// reviewWorld has a commit on main, one more on the branch sale, and uncommitted work.
func reviewWorld(w *world) *world {
	w.write("cart.js", "let total = sum;\nreturn total;\n")
	w.shell(`git init -qb main; git config user.name T; git config user.email t@example.invalid
		git add .; git commit -qm Start; git checkout -qb sale; echo rate > sale.js; git add .; git commit -qm 'Add a sale'`)
	w.write("cart.js", "let total = sum;\ntotal += discount;\nreturn total;\n")
	w.write("notes.txt", "5% off\n")
	return w
}

// reviewBrief returns what the reviewer is told by a review that finds nothing.
func (w *world) reviewBrief(args ...string) string {
	w.t.Helper()
	w.model.Play(say(noFindings))
	assert.Contains(w.t, w.succeed(append([]string{"review"}, args...)...), ": no findings\n\nIt looks right.\n")
	return string(w.lastRequest().Body)
}

func TestAReviewRunsNoProgramThatTheRepositoryNames(t *testing.T) {
	w := reviewWorld(newWorld(t))
	w.write(".gitattributes", "*.js filter=mark diff=mark\n")
	w.shell("git config filter.mark.clean 'touch ~/ran; cat'; git config diff.mark.textconv 'touch ~/ran; cat'")
	assert.Contains(t, w.reviewBrief(), "total += discount")
	assert.NoFileExists(t, w.home+"/ran")
}

func TestAReviewOnlyReadsAndGivesPlaces(t *testing.T) {
	w := reviewWorld(newWorld(t))
	w.write(".env", "WORD=hush\n")
	w.write("logo.png", "\x00\x01")
	w.model.Play(writing("cart.js"), running("touch planted"), readStep("sale.js"), say("It is wrong."), say(findings))
	assert.Equal(t, `## Review of the uncommitted work: 2 findings

The discount is wrong for large orders.

1. `+"`cart.js:2`"+` (high) **The discount is added**
   Any order over 100 costs more. Subtract `+"`discount`"+` instead.

2. `+"`notes.txt:1`"+` (low) **The note is out of date**
   Say 10%.
`, w.succeed("review"))
	asked := w.lastRequest()
	assert.ElementsMatch(t, []string{"read", "grep", "find", "ls", "reviewed_file"}, asked.Tools)
	assert.Contains(t, string(asked.Body), `    2 +total += discount;\n    3  return total;`)
	assert.Contains(t, string(asked.Body), `    1 +5% off`)
	assert.Contains(t, string(asked.Body), "it is binary")
	assert.NotContains(t, string(asked.Body), "hush")
	assert.Contains(t, w.read("cart.js"), "discount")
	assert.False(t, w.exists("planted"))
	assert.Empty(t, w.sessions())

	w.model.Play(say(findings))
	var report object
	require.NoError(t, json.Unmarshal([]byte(w.succeed("review", "--json")), &report))
	assert.Equal(t, []string{"cart.js", "notes.txt"}, each(report["findings"], "file"))
	w.model.Play(say("No."), say("No."), say("No."))
	assert.Equal(t, 1, w.run("review").code)
}

func TestWhatAReviewIsOf(t *testing.T) {
	w := reviewWorld(newWorld(t))
	for _, args := range []string{"main", "sale", "--base main", "--branch sale", "main..sale", "HEAD", "--commit sale"} {
		brief := w.reviewBrief(strings.Fields(args)...)
		assert.Contains(t, brief, "1 +rate", args)
		assert.Contains(t, brief, "Add a sale", args)
		assert.NotContains(t, brief, "discount", args)
	}
	assert.Contains(t, w.reviewBrief("HEAD~1", "mind", "totals"), `The user adds: mind totals`)
	assert.Contains(t, w.reviewBrief("mind the", "totals"), "Review the uncommitted work")

	w.model.Play(call("reviewed_file", object{"path": "cart.js", "whole": true}), say(noFindings))
	w.succeed("review", "HEAD")
	assert.Equal(t, "    1  let total = sum;\n    2  return total;\n", w.lastResult())

	w.model.Forget()
	for _, name := range []string{"mian", "--commit=--output=planted", "--base=$(touch planted)", "main..gone"} {
		got := w.run("review", name)
		assert.Equal(t, 1, got.code, name)
		assert.Contains(t, got.stderr, "there is no commit or branch", name)
	}
	assert.False(t, w.exists("planted"))
	w.shell("git stash -qu")
	assert.Equal(t, "There is nothing to review in the uncommitted work.\n", w.succeed("review"))
	assert.Equal(t, "There is nothing to review in sale against sale.\n", w.succeed("review", "--base", "sale"))
	assert.Empty(t, w.model.Requests())
}

func TestAHugeChangeIsReviewedInParts(t *testing.T) {
	w := newWorld(t)
	assert.Contains(t, w.run("review").stderr, "a review needs a git repository")
	for i := range 8 {
		w.write(fmt.Sprintf("src/[%d] é.txt", i), numbered("Line", 5000, "\n"))
	}
	w.shell("git init -q; git add src")
	w.project = w.path("src")
	w.model.Play(call("reviewed_file", object{"path": "[7] é.txt", "part": 4}), say(noFindings))
	w.succeed("review")
	assert.Less(t, len(w.model.Requests()[0].Body), 150_000)
	assert.Contains(t, w.lastResult(), " 5000 +Line 5000\n\n[Part 4 of 4.]")
}

func TestFindingsReachTheConversation(t *testing.T) {
	w := reviewWorld(quietWorld(t, nil))
	stopped, release := held(say(findings))
	defer release()
	w.model.Play(readStep("cart.js"), stopped, say(findings))
	s := w.terminal(90, 26)
	s.submit("/review")
	s.await("read cart.js")
	s.until("the second request", func() bool { return len(w.model.Requests()) == 2 })
	s.snapshot("review-under-way")
	s.submit("/review stop")
	s.await("The review was stopped.")
	s.submit("/review")
	s.await("Say 10%.")
	s.awaitGone("Reviewing")
	s.snapshot("review")
	s.submit("Fix the first")
	s.awaitReply("done")
	assert.Contains(t, string(w.lastRequest().Body), "`cart.js:2` (high)")
}

func TestAReviewInAScriptAndUnderATemplate(t *testing.T) {
	w := reviewWorld(newWorld(t))
	w.model.Play(say(findings))
	assert.Contains(t, w.succeed("-p", "/review --base=main"), "Review of sale against main: 2 findings")

	c := w.rpc(archimedes)
	w.model.Forget()
	w.model.Play(scripted.Step{Stall: true})
	id := c.send("prompt", "message", "/review")
	require.Eventually(t, func() bool { return len(w.model.Requests()) > 0 }, patience, time.Millisecond)
	c.do("abort")
	c.response(id)

	w.write(filepath.Join(w.agentDir, "prompts", "review.md"), "Look it over, my way")
	w.succeed("-p", "/review")
	assert.Contains(t, string(w.lastRequest().Body), "Look it over, my way")
}

func TestAReviewInAnEditor(t *testing.T) {
	w := reviewWorld(newWorld(t))
	w.model.Play(say(findings))
	e := w.acpEditor(object{})
	id := at(e.open("session/new", ""), "result.sessionId")
	e.request("session/prompt", object{"sessionId": id, "prompt": []object{{"type": "text", "text": "/review"}}})
	assert.Contains(t, fmt.Sprint(e.seen), "`cart.js:2` (high)")
	require.Len(t, w.sessions(), 1)
	assert.Contains(t, w.read(w.sessions()[0]), "The discount is added")
}

func TestInsidePiThereAreReviewsErrorsAndPages(t *testing.T) {
	w := reviewWorld(piWorld(t, object{"languageServers": toyServer(t, "pull")}))
	w.write("a.toy", "fine\n")
	site, _ := webSite(t)
	w.writeJSON(w.rulesFile(), object{"allow": []string{"tool web_fetch/*"}})
	w.model.Play(say(findings), replacing("a.toy", "fine", "bad"), fetching(site+"/docs/guide/"),
		call("lsp", object{"action": "references", "path": "a.toy", "symbol": "bad"}))
	c := w.rpc(pi)
	c.do("prompt", "message", "/review")
	c.prompt("Fix the first")
	for _, told := range []string{"`cart.js:2` (high)", "a.toy:1: wrong", "Title: The guide", "a.toy:1: bad"} {
		assert.Contains(t, string(w.lastRequest().Body), told)
	}
}

func TestAnExtensionKeepsItsReviewAndItsFetch(t *testing.T) {
	slow(t)
	w := reviewWorld(piWorld(t, nil))
	w.env = environ.Env(w.env).With("PATH", filepath.Dir(installed(t, string(pi)))+":"+environ.Env(w.env).Get("PATH"))
	w.extension("own", `
		command("review", (_, ctx) => ctx.ui.notify("my own review"));
		pi.registerTool({name: "web_fetch", label: "", description: "Mine", parameters: {type: "object", properties: {}},
			execute: async () => text("my own page")});`)
	for _, agent := range []program{archimedes, pi} {
		w.model.Play(call("web_fetch", object{"urls": []string{"a"}}), say("done"))
		c := w.rpc(agent)
		c.prompt("Go")
		assert.Equal(t, "my own page", w.lastResult(), agent)
		c.do("prompt", "message", "/review")
		assert.Contains(t, each(ofType(c.seen, "extension_ui_request"), "message"), "my own review", agent)
		c.quit()
	}
}
