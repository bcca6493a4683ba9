package config

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
)

// leafKeys returns the dotted keys that a struct reads.
func leafKeys(t reflect.Type, prefix string) (keys []string) {
	for _, field := range reflect.VisibleFields(t) {
		switch name := field.Tag.Get("json"); {
		case name == "" || name == "-":
		case field.Type.Kind() == reflect.Struct:
			keys = append(keys, leafKeys(field.Type, prefix+name+".")...)
		default:
			keys = append(keys, prefix+name)
		}
	}
	return keys
}

func TestFieldsAndDeclarationsMatch(t *testing.T) {
	unclaimed := leafKeys(reflect.TypeFor[settingsFile](), "")
	fields := slices.Clone(unclaimed)
	for key, setting := range newLoader().declared {
		holds := func(field string) bool { return strings.HasPrefix(key+".", field+".") }
		unclaimed = slices.DeleteFunc(unclaimed, holds)
		if !setting.PiOnly {
			assert.True(t, slices.ContainsFunc(fields, holds), "%s has no field", key)
			assert.NotEmpty(t, setting.Help, key)
			assert.Equal(t, setting.Default != nil || setting.Menu != "", setting.field != nil, "the field of %s", key)
		}
	}
	assert.Empty(t, unclaimed, "these are not declared")
}

func TestADefaultMeansTheSameInTheFile(t *testing.T) {
	for key, setting := range newLoader().declared {
		if setting.field != nil && setting.Default != nil && key != "defaultThinkingLevel" {
			file := jsonx.MustMarshal(nest(setting.Default, strings.Split(key, ".")))
			settings, problems := Load(withSettings(t, string(file)), "")
			require.Empty(t, problems, key)
			settings.Layers = nil
			assert.Equal(t, newLoader().settings, settings, key)
		}
	}
}

func TestAChoiceIsReadInAnyLetterCase(t *testing.T) {
	settings, problems := Load(withSettings(t, `{"tuiMode": "Regular", "defaultProjectTrust": "NEVER"}`), "")
	require.Empty(t, problems)
	assert.Equal(t, Regular, settings.TUIMode)
	assert.Equal(t, TrustDefault("never"), settings.DefaultProjectTrust)
}

func BenchmarkDefaults(b *testing.B) {
	for b.Loop() {
		newLoader()
	}
}
