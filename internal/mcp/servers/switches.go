package servers

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

const (
	onOffKeys    = "disabled enabled"
	exposureKeys = "directTools exposure toolExposure"

	switchesVersion = 1
)

// switchesFile holds the person's switches for the entries of files that Pi does not read. Those files belong to a
// team or to other programs, and Pi refuses a switch in its own files for a server that it does not know.
func (p Place) switchesFile() string { return filepath.Join(p.AgentDir, "archimedes", "mcp.json") }

func (p Place) piReads(path string) bool { return path == p.UserFile() || path == p.OverrideFile() }

// switches is the content of switchesFile.
type switches struct {
	Version int `json:"version"`
	// Files has what is laid over an entry, by the path of its file and then by its name.
	Files map[string]map[string]jsonx.Value `json:"files"`
}

func readSwitches(place Place) (own switches, _ error) {
	if err := config.ReadJSON(place.switchesFile(), &own); err != nil {
		return switches{}, err
	}
	if own.Version > switchesVersion {
		return own, fmt.Errorf("%s is from a later version of Archimedes", place.switchesFile())
	}
	return own, nil
}

// SaveDisabled switches a server off or on. It returns the server as it then is, and whether that is for this project
// alone.
func SaveDisabled(ctx context.Context, place Place, s Server, disabled bool) (_ *Server, inProject bool, _ error) {
	s.Disabled = disabled
	inProject, err := saveSwitch(ctx, place, s.Name, onOffKeys, func(e entryEditor) error {
		// Pi passes over a whole override that has this, and so would start the server.
		if e.overrides && e.own["directTools"] != nil {
			if err := e.setExposure(s.inPiDialect()); err != nil {
				return err
			}
		}
		return e.setDisabled(disabled)
	})
	return &s, inProject, err
}

// SaveDirect makes just the chosen ones of a server's visible tools direct, and returns what SaveDisabled does.
func SaveDirect(ctx context.Context, place Place, s Server, visible, chosen []string) (*Server, bool, error) {
	s.Exposure = s.choosing(visible, chosen)
	inProject, err := saveSwitch(ctx, place, s.Name, exposureKeys, func(e entryEditor) error {
		if e.own["disabled"] != nil {
			if err := e.setDisabled(e.own.disabled()); err != nil {
				return err
			}
		}
		return e.setExposure(s.Exposure)
	})
	return &s, inProject, err
}

// saveSwitch changes the highest entry that defines a server or has one of the keys, which is where Pi would.
func saveSwitch(ctx context.Context, place Place, name, keys string, change func(entryEditor) error) (bool, error) {
	o, found := gather(place).deciding(name, keys)
	if !found {
		return false, fmt.Errorf("the MCP server %q is no longer in any file", name)
	}
	if place.piReads(o.path) {
		return place.inProject(o.path), edit(ctx, o.path, func(doc *config.Document, list List) error {
			keys := []string{list.KeyOf(doc, o.name), o.name}
			return change(entryEditor{doc, keys, o.own, o.below, !o.own.defines()})
		})
	}
	return place.inProject(o.path), editSwitches(ctx, place, func(doc *config.Document) error {
		return change(entryEditor{doc: doc, keys: []string{"files", o.path, o.name}, below: o.unswitched})
	})
}

func editSwitches(ctx context.Context, place Place, change func(*config.Document) error) error {
	return config.EditJSON(ctx, place.switchesFile(), 0o600, func(doc *config.Document) error {
		if _, err := readSwitches(place); err != nil {
			return err
		}
		if err := doc.Set(switchesVersion, "version"); err != nil {
			return err
		}
		return change(doc)
	})
}

// entryEditor writes switches in Pi's dialect.
type entryEditor struct {
	doc  *config.Document
	keys []string
	// below is what holds where the entry says nothing.
	own, below fields
	// overrides says that the entry only adjusts a lower one.
	overrides bool
}

func (e entryEditor) setDisabled(disabled bool) error {
	if !disabled && !e.below.disabled() {
		e.unset(onOffKeys)
		return nil
	}
	return e.set("enabled", !disabled, onOffKeys)
}

func (e entryEditor) setExposure(x Exposure) error {
	if x.overall != "" {
		if err := e.set("exposure", x.overall, "exposure directTools"); err != nil {
			return err
		}
	}
	if len(x.rules) == 0 && e.below["toolExposure"] == nil {
		e.unset("toolExposure directTools")
		return nil
	}
	// The inherited rules are repeated, because these replace them.
	var rules []jsonx.Member
	for _, r := range x.rules {
		rules = append(rules, jsonx.Member{Name: r.pattern, Value: jsonx.MustMarshal(r.exposure)})
	}
	return e.set("toolExposure", jsonx.Object(rules), "toolExposure directTools")
}

// set puts a member in the place of those with any of the replaced keys.
func (e entryEditor) set(key string, value any, replaced string) error {
	others := slices.DeleteFunc(e.typed(replaced), func(typed string) bool { return typed == key })
	if len(others) > 0 && e.doc.Get(e.at(key)...) == nil {
		e.doc.Rename(others[0], key, e.keys...)
	}
	err := e.doc.Set(value, e.at(key)...)
	for _, typed := range others {
		e.doc.Unset(e.at(typed)...)
	}
	return err
}

func (e entryEditor) unset(keys string) {
	for _, typed := range e.typed(keys) {
		e.doc.Unset(e.at(typed)...)
	}
}

// typed returns those of the keys that the entry has, as it spells them.
func (e entryEditor) typed(keys string) (typed []string) {
	members, _ := jsonx.Members(e.doc.Get(e.keys...))
	for _, member := range members {
		if slices.ContainsFunc(strings.Fields(keys), func(key string) bool { return sameKey(key, member.Name) }) {
			typed = append(typed, member.Name)
		}
	}
	return typed
}

func (e entryEditor) at(key string) []string { return append(slices.Clip(e.keys), key) }

// WithPiSwitch returns an entry that says "enabled" where it said "disabled", which Pi does not know.
func WithPiSwitch(entry jsonx.Value) jsonx.Value {
	own, _ := fieldsOf(entry)
	if own["disabled"] == nil {
		return entry
	}
	members, _ := jsonx.Members(entry)
	members = slices.DeleteFunc(members, func(m jsonx.Member) bool {
		return sameKey("disabled", m.Name) || sameKey("enabled", m.Name)
	})
	return jsonx.Object(append(members, jsonx.Member{Name: "enabled", Value: jsonx.MustMarshal(!own.disabled())}))
}

// RespellOverride rewrites the project's switches for a server in Pi's dialect, to the same effect.
func RespellOverride(ctx context.Context, place Place, name string) error {
	all := gather(place)
	o, _ := all.deciding(name, exposureKeys)
	if o.path != place.OverrideFile() || o.own.defines() || o.own["directTools"] == nil {
		return nil
	}
	s, err := all.layersOf(name).server(name)
	if err != nil {
		return nil //nolint:nilerr // it does not load, and so has no effect to keep
	}
	_, err = saveSwitch(ctx, place, name, exposureKeys, func(e entryEditor) error {
		return e.setExposure(s.inPiDialect())
	})
	return err
}
