package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/agent/manifest"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
	"archimedes/protocol"
)

// capable is a plugin whose state, a string, is both its mode and its plan.
func capable(id string) plugin.Plugin {
	read := plugin.State[string]{Plugin: id}.Read
	return plugin.Plugin{ID: id, Capabilities: plugin.Capabilities{
		ToolKinds: map[string]plugin.ToolKind{id + "_run": plugin.KindExecute},
		Plan:      func(state jsonx.Value) []plugin.PlanEntry { return []plugin.PlanEntry{{Content: read(state)}} },
		Modes: &plugin.Modes{
			Choices: []plugin.Mode{{ID: id + "-mode"}},
			Read:    func(state jsonx.Value) plugin.ModeState { return plugin.ModeState{Current: read(state)} },
		},
	}}
}

func TestAnyPluginCanGiveAnEditorModesAPlanAndKindsOfTool(t *testing.T) {
	plugins := manifest.List{capable("early"), capable("late")}
	c := &chat{engine: Engine{Plugins: plugins}, plans: map[string][]plugin.PlanEntry{}}
	var plan []sdk.PlanEntry
	c.feed = newFeed("", plugins, func(update sdk.SessionUpdate) {
		if update.Plan != nil {
			plan = update.Plan.Entries
		}
	})
	c.release()
	publish := func(id, state string) {
		c.followPlugin(&protocol.PluginState{Plugin: id, State: jsonx.MustMarshal(state)})
	}
	assert.Nil(t, c.choices().modes())

	publish("early", "a")
	assert.EqualValues(t, "early-mode", c.choices().modes().AvailableModes[0].Id)
	publish("late", "b")
	publish("early", "c")
	assert.EqualValues(t, "late-mode", c.choices().modes().AvailableModes[0].Id)
	assert.EqualValues(t, "b", c.choices().modes().CurrentModeId)

	require.Len(t, plan, 2)
	assert.Equal(t, []string{"c", "b"}, []string{plan[0].Content, plan[1].Content})
	assert.Equal(t, sdk.ToolKindExecute, c.feed.calls.kindOf("late_run"))
}
