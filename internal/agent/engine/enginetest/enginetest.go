// Package enginetest gives tests all that a real engine needs: a throwaway home and a scripted model.
package enginetest

import (
	"net/http"
	"os"
	"path/filepath"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/engine"
	"archimedes/internal/agent/tools"
	"archimedes/internal/provider/apis"
	"archimedes/internal/provider/models"
	"archimedes/internal/provider/scripted"
	"archimedes/internal/store/session"
	"archimedes/internal/sys/environ"
	"archimedes/plugin"
)

// T is a test, or one check of a property.
type T interface {
	require.TestingT
	Cleanup(func())
}

// World has an empty project, and the models p/m and p/other.
type World struct {
	engine.Services
	Home, Project string
	Model         *scripted.Server
	t             T
}

// New fails the test at its end if the model has refused a request.
func New(t T, settings string, plugins ...plugin.Plugin) *World {
	home, err := os.MkdirTemp("", "archimedes-test-")
	require.NoError(t, err)
	home, err = filepath.EvalSymlinks(home)
	require.NoError(t, err)
	w := &World{t: t, Home: home, Project: filepath.Join(home, "project"), Model: scripted.Start()}
	agentDir, transport := filepath.Join(home, "agent"), new(http.Transport)
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		w.Model.Close()
		assert.NoError(t, os.RemoveAll(home))
		assert.Empty(t, w.Model.Rejections())
	})

	require.NoError(t, os.Mkdir(w.Project, 0o755))
	require.NoError(t, os.Mkdir(agentDir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(agentDir, "settings.json"), []byte(settings), 0o600))
	declared := w.Model.ModelsJSON("p", "m", "other")
	require.NoError(t, os.WriteFile(filepath.Join(agentDir, "models.json"), declared, 0o600))
	env := environ.Env{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	w.Services = engine.Services{
		Env: env, AgentDir: agentDir, Files: tools.NewFiles(),
		Client: apis.New(&http.Client{Transport: transport}, "test"),
		Models: models.Open(models.Options{AgentDir: agentDir, WorkDir: w.Project, Env: env}), Plugins: plugins,
	}
	return w
}

// Session returns a new session that is saved.
func (w *World) Session() *session.Session {
	return session.New(session.Spec{Dir: filepath.Join(w.Home, "sessions"), WorkDir: w.Project})
}

// Engine returns an engine that has yet to start, and is closed at the end of the test.
func (w *World) Engine(s *session.Session) *engine.Engine {
	e := engine.New(w.Services, engine.Options{Store: &session.Store{AgentDir: w.AgentDir}}, s)
	w.t.Cleanup(func() { assert.NoError(w.t, e.Close()) })
	return e
}
