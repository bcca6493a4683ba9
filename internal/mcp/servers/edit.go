package servers

import (
	"context"
	"fmt"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

func edit(ctx context.Context, path string, change func(*config.Document, List) error) error {
	return config.EditJSON(ctx, path, 0o600, func(doc *config.Document) error {
		list, err := ListIn(path, doc)
		if err != nil {
			return err
		}
		return change(doc, list)
	})
}

// Put adds an entry to a file, or replaces the one of that name. It refuses one that would not load.
func Put(ctx context.Context, path, name string, entry jsonx.Value) (replaced bool, err error) {
	if _, err := ParseShared(name, entry); err != nil {
		return false, err
	}
	err = edit(ctx, path, func(doc *config.Document, list List) error {
		replaced = list.Has(name)
		doc.Delete(list.vsCodeKey, name)
		return doc.Set(entry, list.Key, name)
	})
	return replaced, err
}

// Remove takes an entry out of a file, with the switches that are then left without a server. It turns no server on:
// one that a lower file defines too stays off, and an entry that is there only to keep one off is refused.
func Remove(ctx context.Context, place Place, path, name string) error {
	if list, err := ReadList(path); err != nil {
		return err
	} else if !list.Has(name) {
		return fmt.Errorf("%s has no MCP server %q", path, name)
	}
	var above []origin
	var gone origin
	before := gather(place).layersOf(name)
	if at := slices.IndexFunc(before.origins, func(o origin) bool { return o.path == path }); at >= 0 {
		gone, above = before.origins[at], before.origins[at+1:]
	}
	remains := gone.below.defines() || slices.ContainsFunc(above, func(o origin) bool { return o.own.defines() })
	keptOff := func(o origin) bool { return o.has(onOffKeys) }
	turnsOn := remains && before.fields.disabled() && keptOff(gone) && !gone.below.disabled() &&
		!slices.ContainsFunc(above, keptOff)
	if turnsOn && !gone.own.defines() {
		return fmt.Errorf("the entry in %s keeps %s off: enable the server, or remove it from %s",
			path, name, before.source)
	}
	// Pi takes a switch in the project's file for a server of the user's, which other projects still use.
	leavesSwitch := turnsOn && path == place.OverrideFile() &&
		slices.ContainsFunc(before.origins, func(o origin) bool { return o.path == place.UserFile() })
	err := edit(ctx, path, func(doc *config.Document, list List) error {
		doc.Delete(list.Key, name)
		doc.Delete(list.vsCodeKey, name)
		if leavesSwitch {
			return doc.Set(false, list.Key, name, "enabled")
		}
		return nil
	})
	if err == nil && gone.switched != nil {
		err = editSwitches(ctx, place, func(doc *config.Document) error {
			doc.Unset("files", path, name)
			return nil
		})
	}
	switch {
	case err != nil || leavesSwitch:
	case turnsOn:
		_, _, err = SaveDisabled(ctx, place, Server{Name: name}, true)
	case !remains && len(above) > 0 && place.Edits(above[0].path):
		err = Remove(ctx, place, above[0].path, above[0].name)
	}
	return err
}

// CheckRename says why a server cannot have another name in all of its files.
func CheckRename(place Place, from, to string) error {
	all := gather(place)
	if rival := all.layersOf(to); len(rival.origins) > 0 {
		return fmt.Errorf("%s has %q already", rival.origins[0].path, to)
	}
	for _, o := range all.layersOf(from).origins {
		if !place.Edits(o.path) {
			return fmt.Errorf("%q cannot be renamed here, because %s has it too", from, o.path)
		}
	}
	return nil
}

// Rename changes a server's name in each entry that still has the old one, so that it keeps its switches.
func Rename(ctx context.Context, place Place, from, to string) error {
	for _, o := range gather(place).layersOf(from).origins {
		err := edit(ctx, o.path, func(doc *config.Document, list List) error {
			doc.Rename(o.name, to, list.KeyOf(doc, o.name))
			return nil
		})
		if err != nil {
			return err
		}
	}
	own, err := readSwitches(place)
	if own.Files[place.SharedFile()][from] == nil || !place.Trusted {
		return err
	}
	return editSwitches(ctx, place, func(doc *config.Document) error {
		doc.Delete("files", place.SharedFile(), to)
		doc.Rename(from, to, "files", place.SharedFile())
		return nil
	})
}

// FollowRename keeps another project's switches for one of the user's servers, which Rename has given a new name.
func FollowRename(ctx context.Context, place Place, from, to string) error {
	all := gather(place)
	if renamed := all.layersOf(to).origins; len(renamed) != 1 || renamed[0].path != place.UserFile() {
		return nil // it is not the user's, or the project has its own word on that name
	}
	old := all.layersOf(from)
	if !slices.ContainsFunc(old.origins, func(o origin) bool { return o.own.defines() }) {
		return Rename(ctx, place, from, to)
	}
	if !old.fields.disabled() {
		return nil
	}
	// The project's own server keeps its name, and so no longer hides the user's.
	return edit(ctx, place.OverrideFile(), func(doc *config.Document, list List) error {
		return doc.Set(false, list.Key, to, "enabled")
	})
}
