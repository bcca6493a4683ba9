// Package tour shows Archimedes at work without a model: the real engine and tools, in a temporary project, with
// replies that were written beforehand.
package tour

import (
	"errors"
	"os"
	"path/filepath"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
)

// Stage is the tour's own agent directory, project and model server. The user's are not touched.
type Stage struct {
	AgentDir, WorkDir string
	root              string
	server            *scripted.Server
}

// Open sets the stage. Close removes it.
func Open() (*Stage, error) {
	root, err := os.MkdirTemp("", "archimedes-tour-")
	if err != nil {
		return nil, err
	}
	s := &Stage{
		AgentDir: filepath.Join(root, "agent"), WorkDir: filepath.Join(root, "circles"),
		root: root, server: scripted.Start(),
	}
	s.server.Respond(respond)

	type object = map[string]any
	model := object{"id": "scripted", "reasoning": true, "input": []string{"text", "image"}}
	baseURL := s.server.BaseURL(llm.OpenAICompletions)
	provider := object{"api": llm.OpenAICompletions, "baseUrl": baseURL, "apiKey": "none", "models": []any{model}}
	for path, content := range map[string][]byte{
		filepath.Join(s.AgentDir, "models.json"):     jsonx.MustMarshal(object{"providers": object{"tour": provider}}),
		filepath.Join(s.AgentDir, "settings.json"):   []byte(`{"defaultProvider": "tour", "defaultModel": "scripted", "fullscreenExitOutput": "resume-hint"}`),
		filepath.Join(s.WorkDir, "circle.sh"):        []byte(circle),
		filepath.Join(s.WorkDir, "drafts", "pi.txt"): []byte("3, or a little more\n"),
		filepath.Join(s.WorkDir, "test.sh"):          []byte(tests),
	} {
		if err := safefile.Write(path, content, safefile.Options{}); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// Close stops the server and removes the files.
func (s *Stage) Close() error {
	s.server.Close()
	return os.RemoveAll(s.root)
}

const circle = `# Whole-number geometry, with Archimedes' 22/7 for pi.

circumference() {
  echo $((2 * $1 * 22 / 7))
}

area() {
  echo $(($1 * 2 * 22 / 7))
}
`

const tests = `. ./circle.sh

check() {
  got=$($1 "$2")
  if [ "$got" = "$3" ]; then echo "ok    $1 $2 = $3"; else echo "FAIL  $1 $2 = $got, not $3"; failed=1; fi
}

check circumference 7 44
check area 2 12
check area 7 154
exit "${failed:-0}"
`
