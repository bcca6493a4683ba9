package config

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"archimedes/internal/sys/jsonx"
)

// SetSetting stores a core setting by its key, or resets it for nil. A default that Pi does not know is stored as no
// value.
func (d *Document) SetSetting(key string, value any) error {
	keys := strings.Split(key, ".")
	if value == nil || jsonx.Same(impliedDefaults()[key], jsonx.MustMarshal(value)) {
		d.Unset(keys...)
		return nil
	}
	return d.Set(value, keys...)
}

// UpdateSettings is Update for all of settings.json, which stores each value as SetSetting does.
func (d *Document) UpdateSettings(values jsonx.Value) error {
	if err := d.Update(withCommentedBlocks(d.root.Value.(*hujson.Object), values)); err != nil {
		return err
	}
	for key, implied := range impliedDefaults() {
		if keys := strings.Split(key, "."); jsonx.Same(d.Get(keys...), implied) {
			d.Unset(keys...)
		}
	}
	return nil
}

func impliedDefaults() map[string]jsonx.Value {
	implied := map[string]jsonx.Value{}
	for _, section := range Sections() {
		for _, setting := range section.Settings {
			if setting.Implied {
				implied[setting.Key] = jsonx.MustMarshal(setting.Default)
			}
		}
	}
	return implied
}

// withCommentedBlocks adds an empty object to the values for each of the old ones that would go, but has comments.
func withCommentedBlocks(old *hujson.Object, values jsonx.Value) jsonx.Value {
	members, _ := jsonx.Members(values)
	for _, member := range old.Members {
		block, isObject := member.Value.Value.(*hujson.Object)
		if !isObject || commentsInside(block) == nil {
			continue
		}
		at := slices.IndexFunc(members, func(m jsonx.Member) bool { return m.Name == nameOf(member) })
		if at < 0 {
			at = len(members)
			members = append(members, jsonx.Member{Name: nameOf(member), Value: jsonx.Value("{}")})
		}
		if members[at].Value.Kind() == '{' {
			members[at].Value = withCommentedBlocks(block, members[at].Value)
		}
	}
	return jsonx.Object(members)
}
