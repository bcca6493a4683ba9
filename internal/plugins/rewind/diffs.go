package rewind

import (
	"maps"
	"path"
	"path/filepath"

	"archimedes/internal/plugins/rewind/changes"
	"archimedes/internal/plugins/rewind/history"
	"archimedes/internal/sys/filediff"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
	"archimedes/internal/sys/secret"
)

// A command's diffs are stored with its result, so they are bounded.
const maxDiffs, maxPatchBytes = 10, 4 << 10

// withDiffs adds what a command has changed to the details of its result.
func (p *project) withDiffs(details jsonx.Value, changed []history.Change) jsonx.Value {
	var members, added map[string]jsonx.Value
	if len(changed) == 0 || len(details) > 0 && jsonx.Unmarshal(details, &members) != nil {
		return details
	}
	set := filediff.Set{Unlisted: max(len(changed)-maxDiffs, 0)}
	for _, change := range changed[:len(changed)-set.Unlisted] {
		set.Files = append(set.Files, p.diffOf(change))
	}
	_ = jsonx.Unmarshal(jsonx.MustMarshal(set), &added) // it is an object
	maps.Copy(added, members)
	return jsonx.MustMarshal(added)
}

// diffOf has no lines of a file that may hold secrets, since they would reach the session.
func (p *project) diffOf(change history.Change) filediff.File {
	before, after := p.stored(change.Before.State), p.stored(change.After.State)
	if now := p.onDisk(change.Path); now.Same(after.State) {
		after = now // what a command leaves is copied only when it is about to be replaced
	}
	difference, _ := changes.Compare(before, after)
	file := filediff.File{
		Path: change.Path, Status: string(difference.Status), Note: difference.Note,
		Added: difference.Added, Removed: difference.Removed,
	}
	name := path.Base(change.Path)
	if filepath.IsAbs(change.Path) || secret.IsFile(name, before.Content) || secret.IsFile(name, after.Content) {
		file.Note = i18n.ID("lines not shown")
		return file
	}
	file.SetPatch(p.host.Secrets().Mask(changes.Unify(before, after, changes.Choice{}.Context()).Text), maxPatchBytes)
	return file
}
