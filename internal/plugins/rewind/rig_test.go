//go:build linux

package rewind_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/engine/enginetest"
	"archimedes/internal/plugins/rewind"
	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/jsonx"
	"archimedes/llm"
	"archimedes/plugin"
	"archimedes/protocol"
)

const (
	messageOnly = "Message only"
	withCode    = "Message and code"
	overwriting = "Message and code, overwriting"
	leave       = "Leave alone"
	overwrite   = "Overwrite"
)

// rig is a real engine with the plugin, a project and a scripted model.
type rig struct {
	t                 enginetest.T
	project, agentDir string
	model             *scripted.Server
	world             *enginetest.World
	engine            *engine.Engine
	conn              protocol.Conn
	// host is that of another plugin of the root agent's.
	host plugin.Host

	unread []protocol.Record
	// answer picks an option, or "" to dismiss the form.
	answer func(protocol.Question) string
	// asked and told are the questions and notifications since the last command began.
	asked []protocol.Question
	told  string
}

// newRig runs a script in an empty project, and starts a session there.
func newRig(t enginetest.T, script string) *rig {
	r := &rig{t: t}
	probe := plugin.Plugin{ID: "probe", Key: "probe", Setup: func(_ context.Context, host plugin.Host) error {
		if host.Info().Depth == 0 {
			r.host = host
		}
		return nil
	}}
	r.world = enginetest.New(t, `{"compaction":{"keepRecentTokens":1}}`, probe, rewind.New())
	r.project, r.agentDir, r.model = r.world.Project, r.world.AgentDir, r.world.Model
	r.write("../.gitconfig",
		"[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n")
	r.sh(script)
	r.start(r.world.Session())
	return r
}

func (r *rig) start(s *session.Session) {
	r.engine = r.world.Engine(s)
	r.conn, r.unread = r.engine.Connect(true), nil
	r.engine.Start()
	r.conn.Send("", &protocol.Hello{})
	next[*protocol.Response](r)
}

// restart does something while no engine runs.
func (r *rig) restart(meanwhile ...func()) {
	path := r.host.Info().SessionFile
	require.NoError(r.t, r.engine.Close())
	for _, do := range meanwhile {
		do()
	}
	s, err := session.Resume(path, r.project, true)
	require.NoError(r.t, err)
	r.start(s)
}

// next reads on to the next record of a type, and answers the forms on the way.
func next[T protocol.Record](r *rig) T {
	for {
		if len(r.unread) == 0 {
			r.unread = r.conn.Receive()
			require.NotNil(r.t, r.unread)
		}
		record := r.unread[0]
		r.unread = r.unread[1:]
		if wanted, ok := record.(T); ok {
			return wanted
		}
		switch record := record.(type) {
		case *protocol.PluginError:
			require.Fail(r.t, record.Error)
		case *protocol.UIRequest:
			r.told += *record.Message + "\n"
		case *protocol.FormOpened:
			r.asked = append(r.asked, record.Questions[0])
			answers := protocol.Answers{Cancelled: true}
			if label := r.answer(record.Questions[0]); label != "" {
				answers = protocol.Answers{Answers: []protocol.Answer{{Chosen: []string{label}}}}
			}
			r.conn.Send(record.ID, &protocol.FormResponse{Answers: answers})
		}
	}
}

// try sends a command, and answers a form with the first of some labels that it offers.
func (r *rig) try(command protocol.Record, labels ...string) *protocol.Response {
	r.asked, r.told = nil, ""
	r.answer = func(question protocol.Question) string {
		for _, label := range labels {
			if slices.ContainsFunc(question.Options,
				func(option protocol.Option) bool { return option.Label == label }) {
				return label
			}
		}
		return ""
	}
	r.conn.Send("", command)
	return next[*protocol.Response](r)
}

func (r *rig) do(command protocol.Record, labels ...string) any {
	response := r.try(command, labels...)
	require.True(r.t, response.Success, response.Error)
	return response.Data
}

func (r *rig) command(text string, labels ...string) string {
	r.do(&protocol.Prompt{Message: text}, labels...)
	return r.told
}

func (r *rig) move(entryID string, labels ...string) protocol.Switched {
	return r.do(&protocol.NavigateTree{EntryID: entryID}, labels...).(protocol.Switched)
}

// turn has the ids of a prompt and of the last reply to it.
type turn struct{ prompt, reply string }

func (r *rig) turn(calls ...scripted.Call) (ids turn) {
	var steps []scripted.Step
	for _, call := range calls {
		if call.Name == "write" { // which replaces only what an earlier reply has read
			read := scripted.Call{Name: "read", Args: map[string]any{"path": call.Args.(map[string]any)["path"]}}
			steps = append(steps, scripted.Step{Calls: []scripted.Call{read}}, scripted.Step{})
		} else if steps == nil {
			steps = []scripted.Step{{}}
		}
		steps[len(steps)-1].Calls = append(steps[len(steps)-1].Calls, call)
	}
	r.model.Play(steps...)
	r.do(&protocol.Prompt{Message: "Work"})
	next[*protocol.AgentSettled](r)
	for _, entry := range r.host.Branch() {
		if entry.Is(llm.RoleUser) {
			ids.prompt = entry.ID
		} else if entry.Is(llm.RoleAssistant) {
			ids.reply = entry.ID
		}
	}
	return ids
}

func bash(script string) scripted.Call {
	return scripted.Call{Name: "bash", Args: map[string]any{"command": script}}
}

func unwatched(script string) scripted.Call { return bash("# unwatched\n" + script) }

func write(path, content string) scripted.Call {
	return scripted.Call{Name: "write", Args: map[string]any{"path": path, "content": content}}
}

func edit(path, from, to string) scripted.Call {
	return scripted.Call{Name: "edit", Args: map[string]any{
		"path": path, "edits": []any{map[string]any{"oldText": from, "newText": to}},
	}}
}

func (r *rig) changed() (paths []string) {
	for _, file := range r.do(changes.List.Command(changes.Choice{})).(changes.State).Files {
		paths = append(paths, file.Path)
	}
	return paths
}

// shown is the text of the only question that the last command asked.
func (r *rig) shown() (text string) {
	require.Len(r.t, r.asked, 1)
	for _, span := range r.asked[0].Code {
		text += span.Text
	}
	return strings.TrimSpace(text + "\n" + r.asked[0].Detail)
}

func (r *rig) sh(script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = r.project, r.world.Env
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(out))
}

func (r *rig) write(path, content string) {
	path = filepath.Join(r.project, path)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o644))
}

func (r *rig) read(path string) string {
	content, err := os.ReadFile(filepath.Join(r.project, path))
	require.NoError(r.t, err)
	return string(content)
}

// files has each file's mode and content, or target.
type files map[string]string

func (r *rig) disk() files { return r.filesIn(r.project) }

func (r *rig) gitDir() files { return r.filesIn(filepath.Join(r.project, ".git")) }

func (r *rig) filesIn(top string) files {
	found := files{}
	require.NoError(r.t, filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, top+"/")
		switch {
		case err != nil:
		case name == ".git":
			return fs.SkipDir
		case info.Mode().IsRegular():
			var content []byte
			content, err = os.ReadFile(path)
			found[name] = fmt.Sprintf("%o %s", info.Mode(), content)
		case !info.IsDir():
			var target string
			target, err = os.Readlink(path)
			found[name] = "→ " + target
		}
		return err
	}))
	return found
}

// store is the directory of the only session that has one.
func (r *rig) store() string {
	ledgers, _ := filepath.Glob(filepath.Join(r.agentDir, "archimedes", "rewind", "v1", "*", "ledger.json"))
	require.Len(r.t, ledgers, 1)
	return filepath.Dir(ledgers[0])
}

func (r *rig) editLedger(change func(ledger map[string]jsonx.Value)) {
	path := filepath.Join(r.store(), "ledger.json")
	text, err := os.ReadFile(path)
	require.NoError(r.t, err)
	var ledger map[string]jsonx.Value
	require.NoError(r.t, jsonx.Unmarshal(text, &ledger))
	change(ledger)
	require.NoError(r.t, os.WriteFile(path, jsonx.MustMarshal(ledger), 0o600))
}
