package manifest_test

import (
	"context"
	"errors"
	"testing"

	"archimedes/internal/agent/manifest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
	"archimedes/plugin"
)

func settings(t *testing.T, text string) *config.Settings {
	s := new(config.Settings)
	require.NoError(t, jsonx.Unmarshal([]byte(text), &s.Plugins))
	return s
}

func TestOnlyALiteralFalseSwitchesAPluginOff(t *testing.T) {
	plugins := manifest.List{
		{ID: "core", Key: "core", Required: true},
		{ID: "off", Key: "off"},
		{ID: "odd", Key: "odd"},
		{ID: "old-off", Key: "oldOff"},
		{ID: "back-on", Key: "backOn"},
	}
	enabled, problems := plugins.Enabled(settings(t, `{
		"archimedes.core": {"enabled": false}, "archimedes.off": {"enabled": false}, "archimedes.odd": {"enabled": 0},
		"archimedes.plugins": {"old-off": false, "back-on": false}, "archimedes.backOn": {"enabled": true}}`))
	assert.Empty(t, problems)
	var ids []string
	for _, p := range enabled {
		ids = append(ids, p.ID)
	}
	assert.Equal(t, []string{"core", "odd", "back-on"}, ids)
}

func TestABadSettingIsNamedAndTakesItsDefault(t *testing.T) {
	plugins := manifest.List{{ID: "p", Key: "p", Settings: []plugin.Field{
		{Key: "rows", Default: 6, Min: 1, Max: 20},
		{Key: "style", Default: "wave", Choices: []string{"wave", "flat"}},
		{Key: "muted", Default: false},
		{Key: "patterns", Default: []string{"a"}},
		{Key: "label", Default: "x"},
	}}}
	enabled, problems := plugins.Enabled(settings(t, `{"archimedes.p": {"rows": 21, "style": "bumpy", "muted": true, "patterns": [], "label": null}}`))
	assert.Equal(t, plugin.Values{"rows": 6, "style": "wave", "muted": true, "patterns": []string{}, "label": "x"}, enabled[0].Values)
	assert.EqualError(t, errors.Join(problems...),
		"settings.json: archimedes.p.rows must be a whole number from 1 to 20; it is ignored\n"+
			"settings.json: archimedes.p.style must be one of wave, flat; it is ignored")
}

func TestListenersHearTheirTopicUntilTheyLeave(t *testing.T) {
	const numbers, others plugin.Topic[int] = "numbers", "others"
	var bus plugin.Bus
	var heard []int
	ctx, leave := context.WithCancel(t.Context())
	numbers.Listen(ctx, &bus, func(int) { panic("a bad listener") })
	numbers.Listen(ctx, &bus, func(n int) { heard = append(heard, n) })
	numbers.Publish(&bus, 1)
	others.Publish(&bus, 2)
	leave()
	numbers.Publish(&bus, 3)
	assert.Equal(t, []int{1}, heard)
}
