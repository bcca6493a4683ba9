//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"archimedes/internal/provider/scripted"
)

// popularJobs has the main job of some packages from npm, which run beside all our plugins.
var popularJobs = map[string]func(w *world, flags []string){
	"pi-subagents": func(w *world, flags []string) {
		w.answerChildren(call("subagent", object{"agent": "delegate", "task": "CHILD-TASK", "async": false}))
		w.run(append(flags, "-p", "Go")...)
		assert.Contains(w.t, w.awaitRequests("Go", 2).Messages[2].Text, "CHILD-ANSWER")
	},
	"@tintinweb/pi-subagents": func(w *world, flags []string) {
		w.answerChildren(call("Agent", object{
			"prompt": "CHILD-TASK", "description": "Try", "subagent_type": "general-purpose", "run_in_background": false,
		}))
		w.run(append(flags, "-p", "Go")...)
		assert.Contains(w.t, w.awaitRequests("Go", 2).Messages[2].Text, "CHILD-ANSWER")
	},
	"pi-mcp-adapter": func(w *world, flags []string) {
		server := object{"command": installed(w.t, "../.tools/mcp/node_modules/.bin/mcp-server-everything")}
		w.writeJSON(filepath.Join(w.agentDir, "mcp.json"), object{"mcpServers": object{"ref": server}})
		c := w.rpc(archimedes, append(flags, "--no-mcp")...)
		c.result(call("mcp", object{"connect": "ref"}))
		assert.Contains(w.t, c.result(call("mcp", object{"tool": "ref_echo", "args": `{"message":"hi"}`})), "Echo: hi")
	},
	"pi-web-access": func(w *world, flags []string) {
		site := httptest.NewServer(http.HandlerFunc(func(page http.ResponseWriter, _ *http.Request) {
			page.Header().Set("Content-Type", "text/html")
			fmt.Fprintf(page, "<html><title>Levers</title><body><article><p>%s</p></article></body></html>",
				strings.Repeat("Give me a <b>place</b> to stand. ", 40))
		}))
		defer site.Close()
		w.writeJSON(filepath.Join(w.agentDir, "web-search.json"), object{"ssrf": object{"allowRanges": []string{"127.0.0.1/32"}}})
		assert.Contains(w.t, w.rpc(archimedes, flags...).result(call("fetch_content", object{"url": site.URL})), "**place**")
	},
	"@gotgenes/pi-permission-system": func(w *world, flags []string) {
		w.writeJSON(filepath.Join(w.agentDir, "extensions", "pi-permission-system", "config.json"),
			object{"permission": object{"*": "allow", "bash": object{"*": "allow", "touch *": "deny", "mkdir *": "ask"}}})
		c := w.rpc(archimedes, flags...)
		c.result(call("bash", object{"command": "touch denied"}))
		assert.NoFileExists(w.t, w.path("denied"))
		w.model.Play(call("bash", object{"command": "mkdir allowed"}))
		c.do("prompt", "message", "Make it")
		question := c.untilUI("select")
		c.send("extension_ui_response", "id", question["id"], "value", at(question, "options.0"))
		c.until("agent_settled")
		assert.DirExists(w.t, w.path("allowed"))
	},
	"pi-prompt-template-model": func(w *world, flags []string) {
		w.write(filepath.Join(w.agentDir, "prompts", "quick.md"), "---\nmodel: completions/other\n---\nBriefly: $@")
		c := w.rpc(archimedes, flags...)
		c.do("prompt", "message", "/quick why")
		assert.Equal(w.t, []any{"other", []string{"Briefly: why"}}, []any{w.lastRequest().Model, prompts(w.lastRequest())})
		assert.Equal(w.t, "m", at(c.do("get_state"), "model.id"), "the model is restored")
	},
	"pi-simplify": func(w *world, flags []string) {
		w.write("lever.go", "package lever\n")
		w.git("init", "--quiet")
		w.git("add", ".")
		w.git("commit", "--quiet", "--message", "Start")
		w.write("lever.go", "package lever // changed\n")
		w.succeed(append(flags, "-p", "/simplify")...)
		assert.Contains(w.t, prompts(w.lastRequest())[0], "lever.go")
	},
	"@juicesharp/rpiv-todo": func(w *world, flags []string) {
		w.model.Play(call("todo", object{"action": "create", "subject": "Oil the lever"}), say("Noted."))
		s := w.loadedTerminal(flags, "Plan it", "Noted.")
		s.until("the list above the editor", func() bool {
			_, below, _ := strings.Cut(s.text(), "Noted.")
			return strings.Contains(below, "Oil the lever")
		})
		s.portray("popular-todo")
	},
	"@juicesharp/rpiv-ask-user-question": func(w *world, flags []string) {
		options := []object{{"label": "Bronze", "description": "Heavy"}, {"label": "Oak", "description": "Light"}}
		w.model.Play(call("ask_user_question", object{"questions": []object{
			{"question": "Which material?", "header": "Material", "options": options},
		}}), say("Noted."))
		s := w.loadedTerminal(flags, "Ask me", "Heavy")
		s.portray("popular-ask")
		s.press("down", "enter")
		s.awaitReply("Noted.")
		assert.Contains(w.t, w.lastRequest().Messages[2].Text, "Oak")
	},
	"pi-btw": func(w *world, flags []string) {
		w.model.Respond(func(scripted.Request) scripted.Step { return say("An answer on the side.") })
		s := w.loadedTerminal(flags, "/btw what is a fulcrum?", "An answer on the side.")
		s.portray("popular-btw")
	},
}

func TestPopularPackagesDoTheirMainJob(t *testing.T) {
	slow(t)
	if !isolated(t) {
		return
	}
	for name, job := range popularJobs {
		t.Run(name, func(t *testing.T) {
			w := extensionWorld(t)
			job(w, []string{"-e", installed(t, "../.tools/extensions/node_modules/"+name)})
		})
	}
}

// answerChildren has the model make a call, and answer for any agent that the call starts.
func (w *world) answerChildren(step scripted.Step) {
	w.model.Respond(func(request scripted.Request) scripted.Step {
		switch {
		case strings.Contains(prompts(request)[0], "CHILD-TASK"):
			return say("CHILD-ANSWER")
		case request.Messages[len(request.Messages)-1].Role == "user":
			return step
		}
		return say("done")
	})
}

// loadedTerminal sends a prompt and awaits a text, allowing for a package that takes long to compile.
func (w *world) loadedTerminal(flags []string, prompt, text string) *screen {
	s := w.terminal(100, 30, append(flags, prompt)...)
	s.eventually(time.Minute, func() bool { return strings.Contains(s.text(), text) })
	s.await(text)
	return s
}
