//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/provider/scripted"
)

func TestAFoldersInstructionsComeWhenWorkFirstTouchesIt(t *testing.T) {
	settings := object{"compaction": object{"keepRecentTokens": 1}}
	hereAndInPi(t, settings, func(t *testing.T, w *world, agent program) {
		for path, text := range map[string]string{
			"AGENTS.md": "RULE-TOP", "api/AGENTS.md": "\ufeffRULE-API\r\n@style.md @../AGENTS.md\r\n", "api/style.md": "RULE-STYLE",
			"api/v1/claude.md": "RULE-V1", "api/v1/a.go": "a", "api/v1/b.go": "b", "web/CLAUDE.local.md": "RULE-WEB",
			"cli/AGENTS.md": "RULE-CLI", "db/AGENTS.md": "RULE-DB", "idle/AGENTS.md": "RULE-IDLE",
			"node_modules/x/AGENTS.md": "RULE-FOREIGN", "node_modules/x/i.js": "i", "../beside/AGENTS.md": "RULE-BESIDE", "../beside/f": "f",
		} {
			w.write(path, text)
		}
		c := w.rpc(agent)
		times := func(rule string) int { return strings.Count(bodyOf(w.lastRequest()), "RULE-"+rule) }
		c.prompt("Hello")
		system := w.lastRequest().System
		assert.Zero(t, times("API"))

		told := c.told(scripted.Step{Calls: append(readStep("api/v1/a.go").Calls, readStep("api/v1/b.go").Calls...)})
		assert.Regexp(t, `(?s)>\nRULE-API\n@style.*RULE-STYLE.*RULE-V1`, told)
		c.told(editStep("api/v1/a.go", "a", "A"), writeStep("web/new/page.ts", "x"), running("cd cli && ls"),
			running("ls ./db/... ; echo idle"), readStep("node_modules/x/i.js"), readStep("../beside/f"))
		for rule, want := range map[string]int{"TOP": 1, "API": 1, "V1": 1, "WEB": 1, "CLI": 1, "DB": 1, "IDLE": 0, "FOREIGN": 0, "BESIDE": 0} {
			assert.Equal(t, want, times(rule), rule)
		}
		assert.Equal(t, system, w.lastRequest().System)

		c.prompt("Something else")
		c.do("compact")
		c.told(readStep("api/v1/b.go"))
		assert.Equal(t, []int{1, 0}, []int{times("V1"), times("WEB")})
		c.quit()

		w.model.Play(readStep("api/v1/b.go"))
		w.pipe(agent, "", "-c", "-p", "Again")
		assert.Equal(t, 1, times("V1"))
		w.model.Play(readStep("api/v1/b.go"))
		w.pipe(agent, "", "--no-context-files", "-p", "Without")
		assert.Zero(t, times(""))
	})
}

func TestImportsStayInTheProjectAndAwayFromSecrets(t *testing.T) {
	w := quietWorld(t, nil)
	w.sh("git init -q")
	for path, text := range map[string]string{
		"CLAUDE.md": "See @docs/one.md, and @package.json. Mail me@host.md, use @types/node and `@code.md`.\n" +
			"@.env @.git/config @deploy/key @innocent.md @../notes.md @~/.ssh/id_x @out/notes.md",
		"docs/one.md": "IN-ONE @two.md", "docs/two.md": "IN-TWO @one.md @../CLAUDE.md @d3.md", "package.json": "IN-JSON",
		"host.md": "NOT-MAIL", "code.md": "NOT-CODE", ".env": "NOT-ENV", "deploy/key": "NOT-KEY BEGIN PRIVATE KEY",
		"../.ssh/id_x": "NOT-SSH", "../notes.md": "OUTSIDE-NOTES", "claude.local.md": "IN-LOCAL",
		"../.claude/CLAUDE.md": "IN-HOME @~/mine.txt", "../mine.txt": "IN-MINE", "docs/d6.md": "NOT-DEEP",
	} {
		w.write(path, text)
	}
	for depth := 3; depth <= 5; depth++ {
		w.write(fmt.Sprintf("docs/d%d.md", depth), fmt.Sprintf("IN-D%d @d%d.md", depth, depth+1))
	}
	w.sh("ln -s .env innocent.md; ln -s .. out; mkdir sub; ln -s ../../.ssh/id_x sub/AGENTS.md")
	w.model.Play(running("ls sub"))
	warned := w.run("-p", "hi").stderr
	assert.Regexp(t, `(?s)IN-HOME.*IN-MINE.*IN-ONE.*IN-TWO.*IN-D5.*IN-JSON.*IN-LOCAL`, w.lastRequest().System)
	assert.Equal(t, 1, strings.Count(w.lastRequest().System, "IN-ONE"))
	assert.NotRegexp(t, `NOT-|OUTSIDE-|repositoryformat`, bodyOf(w.lastRequest()))
	for _, reason := range []string{`\.env, which .*CLAUDE.md imports, .* may hold secrets`, `notes.md.* not trusted`, `5 deep`, `sub/AGENTS.md is not loaded`} {
		assert.Regexp(t, reason, warned)
	}
	assert.Equal(t, true, at(w.rpc(archimedes).do("get_workspace"), "needsTrust"))

	w.run("--approve", "-p", "hi")
	assert.Contains(t, w.lastRequest().System, "OUTSIDE-NOTES")
	assert.NotContains(t, bodyOf(w.lastRequest()), "NOT-")
}

func (w *world) writeClaudesFiles() {
	for path, text := range map[string]string{
		"CLAUDE.md": "@docs/style.md", "docs/style.md": "IN-STYLE", "CLAUDE.local.md": "IN-LOCAL", "../.claude/CLAUDE.md": "IN-HOME",
		"../.claude/skills/pdf/SKILL.md":  "\ufeff---\r\nname: pdf\r\ndescription: HOME-SKILL\r\n---\r\nRead it.",
		"../.claude/skills/both/SKILL.md": "---\ndescription: THEIR-SKILL\n---\n", "../.pi/agent/skills/both/SKILL.md": "---\ndescription: OUR-SKILL\n---\n",
		".claude/skills/deploy/skill.md": "# PROJECT-SKILL\n\nShip it.",
		".claude/commands/fix.md":        "---\nallowed-tools: Bash(git add:*)\nargument-hint: [issue]\n---\nFix $ARGUMENTS now",
		".claude/commands/git/push.MD":   "Push $ARGUMENTS[1] to $ARGUMENTS[0]",
		".claude/commands/same.md":       "THEIRS", "../.pi/agent/prompts/same.md": "OURS",
		".claude/agents/team/critic.md": "---\nname: critic\ndescription: Use when: asked\ntools: Read, Grep, Glob\nmodel: sonnet\ncolor: red\n---\nBE-CRITICAL",
	} {
		w.write(path, text)
	}
}

func TestClaudeCodesFilesLoadUnderOurTrustRules(t *testing.T) {
	hereAndInPi(t, nil, func(t *testing.T, w *world, agent program) {
		w.writeClaudesFiles()
		untrusted := w.rpc(agent)
		untrusted.prompt("hi")
		assert.NotContains(t, each(at(untrusted.do("get_commands"), "commands"), "name"), "fix")
		for _, text := range []string{"IN-STYLE", "IN-LOCAL", "IN-HOME", "HOME-SKILL", "OUR-SKILL"} {
			assert.Equal(t, 1, strings.Count(w.lastRequest().System, text), text)
		}
		assert.NotRegexp(t, `THEIR-SKILL|PROJECT-SKILL|critic`, bodyOf(w.lastRequest()))

		c := w.rpc(agent, "--approve")
		for typed, want := range map[string]string{"/fix issue 12": "Fix issue 12 now", "/same": "OURS"} {
			c.prompt(typed)
			assert.Equal(t, want, lastWords(w.lastRequest()))
		}
		c.told(call("subagent", object{"agent": "critic", "task": "judge"}))
		child := w.requestsOf("judge")[0]
		assert.Regexp(t, `(?s)BE-CRITICAL.*deploy.*PROJECT-SKILL`, child.System)
		assert.Equal(t, []string{"read", "grep", "find"}, child.Tools)
		if agent == archimedes { // Pi names and fills a template by its own rules
			assert.Equal(t, "Push main to origin", w.expansion("--approve", "/git:push origin main"))
		}
	})
}

func TestContextSaysWhereEverythingCameFrom(t *testing.T) {
	w := quietWorld(t, nil)
	w.writeClaudesFiles()
	w.write("api/AGENTS.md", "RULE-API")
	require.NoError(t, os.Mkdir(w.path("api/v1"), 0o755))
	w.model.Play(readStep("api/v1"), say("Seen."))
	s := w.terminal(100, 64, "--approve", "Look")
	s.awaitReply("Seen.")
	assert.NotRegexp(t, `RULE-API|Date:`, s.text())
	s.submit("/context")
	s.await(
		"instructions  ~/.claude/CLAUDE.md", "instructions  docs/style.md · imported by CLAUDE.md", "instructions  CLAUDE.local.md",
		"instructions  api/AGENTS.md · for work in its folder", "skills        ~/.claude/skills · pdf",
		"commands      .claude/commands/git · git:push", "agents        .claude/agents/team · critic",
	)
	s.portray("context-sources")
}
