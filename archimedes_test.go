package archimedes_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes"
	"archimedes/client"
	"archimedes/plugin"
	"archimedes/plugin/plugintest"
	"archimedes/protocol"
)

func open(t *testing.T) (*plugintest.Home, *archimedes.Runtime) {
	home := plugintest.NewHome(nil)
	runtime, err := archimedes.Open(archimedes.Options{Env: home.Env})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, runtime.Close())
		assert.NoError(t, home.Close())
	})
	return home, runtime
}

func TestAgentsWorkTogetherAndTheirSessionsGoOn(t *testing.T) {
	home, runtime := open(t)
	var agents sync.WaitGroup
	for range 4 {
		agents.Go(func() {
			agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project})
			require.NoError(t, err)
			_, err = agent.Prompt(t.Context(), &protocol.Prompt{Message: "hello"})
			require.NoError(t, err)
			state, err := client.Call(t.Context(), agent.Client, &protocol.GetState{})
			require.NoError(t, err)
			require.NoError(t, agent.Close())

			agent, err = runtime.Start(archimedes.AgentOptions{SessionFile: state.SessionFile})
			require.NoError(t, err)
			stats, err := client.Call(t.Context(), agent.Client, &protocol.GetSessionStats{})
			require.NoError(t, err)
			assert.Equal(t, 2, stats.TotalMessages)
		})
	}
	agents.Wait()
	require.NoError(t, runtime.Close())
	_, err := runtime.Start(archimedes.AgentOptions{})
	assert.ErrorIs(t, err, archimedes.ErrClosed)
}

func TestTheGateRefusesWhenNobodyCanBeAsked(t *testing.T) {
	home, runtime := open(t)
	kept := filepath.Join(home.Project, "kept")
	require.NoError(t, os.WriteFile(kept, nil, 0o600))
	home.ReplyWithCall("bash", map[string]string{"command": "rm -rf *"})
	var refused bool
	agent, err := runtime.Start(archimedes.AgentOptions{WorkDir: home.Project, OnRecord: func(record protocol.Record) {
		if end, ok := record.(*protocol.ToolEnd); ok {
			refused = end.IsError
		}
	}})
	require.NoError(t, err)
	_, err = agent.Prompt(t.Context(), &protocol.Prompt{Message: "clean up"})
	require.NoError(t, err)
	assert.True(t, refused)
	assert.FileExists(t, kept)
}

func TestBadOptionsAreRefused(t *testing.T) {
	_, err := archimedes.Open(archimedes.Options{Plugins: []plugin.Plugin{{ID: "todo"}}})
	require.EqualError(t, err, `two plugins have the ID "todo"`)
	_, err = archimedes.Open(archimedes.Options{Plugins: []plugin.Plugin{{}}})
	require.EqualError(t, err, "a plugin has no ID")

	home, runtime := open(t)
	for want, opts := range map[string]archimedes.AgentOptions{
		"is not a directory": {WorkDir: filepath.Join(home.Project, "absent")},
		"not both":           {Tools: []string{"read", "+grep"}},
		"nonesuch":           {Model: "nonesuch"},
	} {
		_, err := runtime.Start(opts)
		assert.ErrorContains(t, err, want)
	}
}
