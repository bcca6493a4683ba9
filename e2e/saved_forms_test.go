//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// userFile is a file in the agent directory that people edit.
type userFile struct {
	path, clean string
	// effect runs the binary, and returns what the file decides and what was complained about.
	effect func(*world) (result, complaints string)
	// oddCase has pairs of a spelling in the clean file and another. Either works, or a complaint names it or its line.
	oddCase [][2]string
}

// asked is the effect of a file on the request for a prompt.
func asked(prompt string, args ...string) func(*world) (string, string) {
	return func(w *world) (string, string) {
		w.model.Forget()
		got := w.run(append(args, "--no-session", "-p", prompt)...)
		if got.code != 0 {
			return "no answer", got.stderr
		}
		request := w.lastRequest()
		return fmt.Sprint(request.Header.Get("Authorization"), request.Model, request.System, request.Messages,
			regexp.MustCompile(`poet: [\w ]+`).FindString(string(request.Body))), got.stderr
	}
}

// userFiles prepares a world in which each of the files makes a difference.
func userFiles(w *world) []userFile {
	w.write(".pi/APPEND_SYSTEM.md", "Only for a trusted project.")
	theme, err := os.ReadFile(installed(w.t, "../.tools/pi/node_modules/@earendil-works/pi-coding-agent/dist/modes/interactive/theme/dark.json"))
	require.NoError(w.t, err)
	distrusting := asked("hi", "--no-approve")
	return []userFile{
		{
			"settings.json", "{\n  \"defaultProvider\": \"completions\",\n  \"defaultModel\": \"other\"\n}\n", distrusting,
			[][2]string{{"defaultModel", "DefaultModel"}, {"defaultModel", "default_model"}, {`"other"`, `"Other"`}, {`"completions"`, `"Completions"`}},
		},
		{"models.json", fmt.Sprintf(`{
  "providers": {
    "completions": {
      "baseUrl": %q,
      "api": "openai-completions",
      "apiKey": "from-models",
      "models": [
        {
          "id": "m",
          "contextWindow": 64000
        }
      ]
    }
  }
}
`, w.model.BaseURL(providers["completions"])), func(w *world) (string, string) {
			result, complaints := distrusting(w)
			return result + w.run("--list-models").stdout, complaints
		}, [][2]string{{"providers", "Providers"}, {"baseUrl", "baseURL"}, {"apiKey", "api_key"}, {"contextWindow", "ContextWindow"}, {"openai-", "OpenAI-"}}},
		{
			"auth.json", "{\n  \"completions\": {\n    \"type\": \"api_key\",\n    \"key\": \"from-auth\"\n  }\n}\n", distrusting,
			[][2]string{{`"key"`, `"Key"`}, {`"type"`, `"Type"`}, {"api_key", "API_KEY"}},
		},
		{"trust.json", fmt.Sprintf("{\n  %q: true\n}\n", w.project), asked("hi"), [][2]string{{"true", "True"}, {`project"`, `project/"`}}},
		{
			"mcp.json", "{\n  \"mcpServers\": {\n    \"idle\": {\n      \"command\": \"true\",\n      \"enabled\": false\n    }\n  }\n}\n",
			func(w *world) (string, string) {
				got := w.run("mcp", "list", "--approve")
				return got.stdout, got.stderr
			},
			[][2]string{{"mcpServers", "MCPServers"}, {"command", "Command"}, {"enabled", "Enabled"}},
		},
		{
			"archimedes/studio.json", "{\n  \"chatFontSize\": 20,\n  \"theme\": \"dark\"\n}\n", studioPreferences,
			[][2]string{{"chatFontSize", "ChatFontSize"}, {"dark", "Dark"}},
		},
		{
			"keybindings.json", "{\n  \"tui.editor.cursorLineStart\": [\n    \"ctrl+q\"\n  ]\n}\n", typedWithCtrlQ,
			[][2]string{{"ctrl+q", "Ctrl + Q"}, {"cursorLineStart", "CursorLineStart"}},
		},
		{
			"themes/mine.json", strings.Replace(string(theme), `"name": "dark"`, `"name": "mine"`, 1), colourOfMine,
			[][2]string{{`"name"`, `"Name"`}, {`"colors"`, `"Colors"`}, {`"accent":`, `"Accent":`}},
		},
		{"agents/poet.md", "---\nname: poet\ndescription: Writes verse\n---\n\nRhyme.\n", distrusting, [][2]string{{"description", "Description"}}},
		{
			"skills/brew/SKILL.md", "---\nname: brew\ndescription: Makes thé\n---\n\nBoil.\nPour.\n", asked("/skill:brew", "--no-approve"),
			[][2]string{{"description", "Description"}},
		},
		{
			"prompts/greet.md", "---\ndescription: Greets\n---\n\nGreet $1.\nSay 你好.\n", asked("/greet all", "--no-approve"),
			[][2]string{{"description", "Description"}},
		},
		{"AGENTS.md", "# Rules\n\nBe naïve.\n", distrusting, nil},
		{"SYSTEM.md", "You are a café.\nServe.\n", distrusting, nil},
		{"stored.jsonl", fmt.Sprintf(`{"type":"session","version":3,"id":"s","timestamp":"2026-01-01T00:00:00.000Z","cwd":%q}
{"type":"message","id":"a","parentId":null,"timestamp":"2026-01-01T00:00:00.000Z","message":{"role":"user","content":"déjà vu","timestamp":1}}
`, w.project), asked("hi", "--no-approve", "--session", filepath.Join(w.agentDir, "stored.jsonl")), nil},
	}
}

func studioPreferences(w *world) (string, string) {
	c := w.studio()
	defer c.quit()
	c.begin("preferences.about", object{})
	about := c.returned()
	return fmt.Sprint(at(about, "values")), strings.Trim(fmt.Sprint(at(about, "problems")), "[]")
}

// complaintsOn returns the screen if it speaks of a file.
func complaintsOn(s *screen, file string) string {
	if text := s.text(); strings.Contains(text, file) {
		return text
	}
	return ""
}

func typedWithCtrlQ(w *world) (string, string) {
	s := w.terminal(300, 30, "--no-approve", "--no-session")
	defer s.kill()
	s.typeText("<1>")
	s.press("ctrl+q")
	s.typeText("<2>")
	s.await("<1>", "<2>")
	return regexp.MustCompile(`<\d><\d>`).FindString(s.text()), complaintsOn(s, "keybindings.json")
}

func colourOfMine(w *world) (string, string) {
	s := w.terminal(300, 30, "--no-approve", "--no-session", "--use-theme", "mine")
	defer s.kill()
	s.exchange("<sample>", "<reply>")
	return fmt.Sprint(s.colors("<sample>")), complaintsOn(s, "mine.json")
}

// savedForms returns a file as editors and shells save it, and as people type it.
func savedForms(t *testing.T, file userFile) map[string]string {
	crlf := strings.ReplaceAll(file.clean, "\n", "\r\n")
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	require.NoError(t, err)
	forms := map[string]string{"BOM": "\ufeff" + file.clean, "CRLF": crlf, "UTF-16": powerShell, "no last line end": strings.TrimSpace(file.clean)}
	switch {
	case filepath.Ext(file.path) == ".json":
		forms["comments"] = "// mine\n" + strings.Replace(file.clean, "{\n", "{ /* a\nnote */\n", 1) + "// the end"
		forms["trailing commas"] = regexp.MustCompile(`(\S)(\n\s*[\]}])`).ReplaceAllString(file.clean, "$1,$2")
		forms["spacing"] = "\n " + strings.NewReplacer(`": `, "\" :\t", "\n", "  \n\n").Replace(file.clean)
	case strings.HasPrefix(file.clean, "---"):
		forms["comments"] = strings.Replace(file.clean, "---\n", "---\n# mine\n", 1)
		forms["spacing"] = "\n" + strings.NewReplacer(": ", " :   ", "---\n", "--- \n\n").Replace(file.clean)
	default:
		forms["spacing"] = "\n\n" + file.clean + " \n\n"
	}
	return forms
}

func TestFilesAreReadAsPeopleSaveThem(t *testing.T) {
	for i, file := range userFiles(newWorld(t)) {
		t.Run(file.path, func(t *testing.T) {
			w := newWorld(t)
			file := userFiles(w)[i]
			with := func(content string) (result, complaints string) {
				w.write(filepath.Join(w.agentDir, file.path), content)
				return file.effect(w)
			}
			without, _ := with("")
			want, complaints := with(file.clean)
			require.Empty(t, complaints)
			require.NotEqual(t, without, want, "the file must make a difference")
			for name, content := range savedForms(t, file) {
				got, complaints := with(content)
				assert.True(t, got == want, "%s gives another result", name)
				assert.Empty(t, complaints, name)
			}
			for _, spelling := range file.oddCase {
				require.Contains(t, file.clean, spelling[0])
				if got, complaints := with(strings.Replace(file.clean, spelling[0], spelling[1], 1)); got != want {
					right, odd := regexp.QuoteMeta(strings.Trim(spelling[0], `":`)), regexp.QuoteMeta(strings.Trim(spelling[1], `":`))
					assert.Regexp(t, `(?s)`+odd+`|`+filepath.Base(file.path)+`.*(`+right+`|line \d)`, complaints)
				}
			}
		})
	}
}
