//go:build e2e

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const reviewerFile = "---\n# Shared with the team\nname: reviewer\ndescription: Reads a diff and lists what is wrong with it\ntools: read, grep\nmodel: completions/other\ncolor: red\n---\n\nBe brief.\nQuote the lines that you mean.\n"

func agentsWorld(t *testing.T) *world {
	w := dialogWorld(t, nil)
	w.write(".pi/agents/reviewer.md", reviewerFile)
	w.write(filepath.Join(w.agentDir, "agents", "reviewer.md"), "---\nname: reviewer\ndescription: My own reviewer\n---\n")
	return w
}

func TestAnAgentIsCreatedAndUsedAtOnce(t *testing.T) {
	s := agentsWorld(t).terminal(100, 26, "--no-approve")
	s.submit("/agents")
	s.await("My own reviewer")
	s.press("ctrl+n")
	s.await("New agent")
	s.typeText("Reviewer")
	s.await("has an agent reviewer already")
	s.press("ctrl+u")
	s.typeText("poet")
	s.press("ctrl+s")
	s.await("A description is needed")
	s.press("enter")
	s.typeText("Writes verse")
	s.press("enter", "enter")
	s.await("Would not load until")
	s.snapshot("agents-scope")
	s.press("escape")
	s.await("New agent")
	s.press("down", "enter")
	s.typeText("completions/oth")
	s.awaitSelection("completions/other")
	s.press("enter", "down", "enter")
	s.pick("low")
	s.press("down", "enter", "down", "space")
	s.await("✓ read")
	s.snapshot("agents-tools")
	s.press("escape")
	s.await("New agent")
	s.press("down", "down", "space", "down")
	s.paste("Rhyme.\rAlways.")
	s.press("enter")
	s.typeText("Scan.")
	s.press("ctrl+s")
	s.await("agents/poet.md")
	assert.Equal(t, "---\nname: poet\ndescription: Writes verse\ntools: read\nsystemPrompt: replace\n---\n\nRhyme.\nAlways.\nScan.\n",
		s.read(filepath.Join(s.agentDir, "agents", "poet.md")))
	assert.JSONEq(t, `{"poet": {"model": "completions/other", "thinking": "low"}}`, s.read(filepath.Join(s.agentDir, "agents.local.json")))
	s.press("escape")
	s.awaitGone("esc close")

	s.model.Play(call("subagent", object{"agent": "poet", "task": "A couplet"}), say("Verse"))
	s.exchange("Go", "It is written.")
	requests := s.model.Requests()
	assert.Contains(t, string(requests[0].Body), "poet: Writes verse")
	assert.Equal(t, "other", requests[1].Model)
	assert.Equal(t, []string{"read"}, requests[1].Tools)
	assert.Contains(t, requests[1].System, "Rhyme.\nAlways.")
}

func TestAgentsAreEditedAndDeletedWithoutLoss(t *testing.T) {
	w := agentsWorld(t)
	s := w.terminal(100, 26, "--approve")
	s.exchange("Hello", "Hello to you.") // the agents have been loaded by now
	w.write(".pi/agents/draft.md", "---\nname: draft\n---\n")
	s.submit("/agents")
	s.moveTo("Reads a diff")
	s.snapshot("agents-list")
	s.press("enter", "down")
	s.typeText("Calm. ")
	s.await("● unsaved", "this one wins")
	s.snapshot("agents-form")
	s.press("escape")
	s.await("Your changes are not saved.")
	s.snapshot("agents-unsaved")
	s.pick("Keep editing")

	w.write(".pi/agents/reviewer.md", reviewerFile+"Theirs.\n")
	s.press("ctrl+s")
	s.await("since you opened it")
	assert.Contains(t, w.read(".pi/agents/reviewer.md"), "Theirs.")
	s.pick("Overwrite")
	s.await("esc close", "Calm. Reads")
	assert.Equal(t, strings.Replace(reviewerFile, "Reads", "Calm. Reads", 1), w.read(".pi/agents/reviewer.md"))

	s.press("ctrl+d")
	s.await("Delete ~/project/.pi/agents/reviewer.md?")
	s.pick("Delete")
	s.await("esc close")
	s.awaitGone("shadowed")
	assert.NoFileExists(t, w.path(".pi/agents/reviewer.md"))

	s.typeText("explore")
	s.press("enter")
	s.await("This overrides the built-in explore.")
	s.press("ctrl+s")
	s.await("agents/explore.md", "shadowed")
	s.press("enter")
	s.typeText("r")
	s.press("escape")
	s.pick("Drop them")
	s.await("esc close")
	assert.Contains(t, w.read(filepath.Join(w.agentDir, "agents", "explore.md")), "name: explore\n")
}

func TestClientsListAndChangeAgents(t *testing.T) {
	w := agentsWorld(t)
	c := w.rpc(archimedes, "--approve", "--no-extensions", "-e", "builtin:subagent")
	c.send("prompt", "message", "/agents")
	assert.Contains(t, c.until("extension_ui_request")["message"],
		"reviewer (project, completions/other): Reads a diff and lists what is wrong with it\nreviewer (user, shadowed by project): My own reviewer")

	c.do("hello")
	was := at(c.do("plugin_action", "plugin", "subagent", "action", "agents_list"), "entries.2.agent")
	change := object{"was": was, "agent": object{"name": "reviewer", "description": "d", "scope": "user"}}
	assert.Contains(t, c.refusal("plugin_action", "plugin", "subagent", "action", "agents_save", "data", change), "already")
	left := c.do("plugin_action", "plugin", "subagent", "action", "agents_delete", "data", change)
	assert.Equal(t, []string{"builtin", "builtin", "user"}, each(at(left, "entries"), "agent.scope"))
	c.prompt("Go")
	assert.Contains(t, string(w.lastRequest().Body), "reviewer: My own reviewer")
}
