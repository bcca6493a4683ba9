package plugintest

import (
	"errors"
	"os"
	"path/filepath"

	"archimedes/internal/provider/scripted"
	"archimedes/internal/sys/jsonx"
)

// Home is a throwaway home directory with an empty project. Its one model is scripted: a server on loopback that gives
// the replies that it was handed, then "done", and refuses the requests that a real provider would.
type Home struct {
	// AgentDir, Project and Env are for archimedes.Options and archimedes.AgentOptions, or for running a program.
	AgentDir, Project string
	Env               []string

	dir   string
	model *scripted.Server
}

// NewHome takes the members of settings.json, which may be nil. Like httptest.NewServer, it panics if it cannot start.
func NewHome(settings map[string]any) *Home {
	dir, err := os.MkdirTemp("", "archimedes-home-")
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		panic(err)
	}
	h := &Home{
		AgentDir: filepath.Join(dir, "agent"), Project: filepath.Join(dir, "project"), dir: dir,
		model: scripted.Start(),
	}
	h.Env = []string{
		"HOME=" + dir, "USERPROFILE=" + dir, "PI_CODING_AGENT_DIR=" + h.AgentDir, "PATH=" + os.Getenv("PATH"),
	}
	err = errors.Join(
		os.Mkdir(h.Project, 0o700), os.Mkdir(h.AgentDir, 0o700),
		os.WriteFile(filepath.Join(h.AgentDir, "settings.json"), jsonx.MustMarshal(settings), 0o600),
		os.WriteFile(filepath.Join(h.AgentDir, "models.json"), h.model.ModelsJSON("scripted", "model"), 0o600),
	)
	if err != nil {
		panic(err)
	}
	return h
}

// Reply has the model answer with some text, after the replies that it has been handed already.
func (h *Home) Reply(text string) { h.model.Play(scripted.Step{Text: text}) }

// ReplyWithCall has the model call a tool. The arguments are marshalled as JSON, and nil stands for none.
func (h *Home) ReplyWithCall(tool string, args any) {
	h.model.Play(scripted.Step{Calls: []scripted.Call{{Name: tool, Args: args}}})
}

// Close stops the model and deletes the directory. It fails if the model has refused a request.
func (h *Home) Close() (err error) {
	h.model.Close()
	for _, reason := range h.model.Rejections() {
		err = errors.Join(err, errors.New("the model refused a request: "+reason))
	}
	return errors.Join(err, os.RemoveAll(h.dir))
}
