// Package filediff is the changes to some files, in the form in which every front end draws them.
package filediff

import (
	"fmt"
	"strings"

	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// Set is some changed files. Its members may stand among others, as in the details of a command's result.
type Set struct {
	Files []File `json:"changedFiles,omitzero"`
	// Unlisted counts the files that are left out.
	Unlisted int `json:"unlistedFiles,omitzero"`
}

// File is how one file has changed.
type File struct {
	// Path has slashes, and is relative to the working directory unless it is absolute.
	Path string `json:"path"`
	// Status is "created", "modified" or "deleted".
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Note says what the lines do not, such as "binary".
	Note i18n.ID `json:"note,omitzero"`
	// Patch is a unified diff without the files' names. It lacks so many lines at its end as are Cut.
	Patch string `json:"patch,omitzero"`
	Cut   int    `json:"cut,omitzero"`
}

// In returns the set in a result's details, which is empty if they have none.
func In(details jsonx.Value) (set Set) {
	_ = jsonx.Unmarshal(details, &set) // another tool's details may have any shape
	return set
}

// SetPatch keeps as many whole lines of a patch as fit in so many bytes.
func (f *File) SetPatch(patch string, room int) {
	end := len(patch)
	if end > room {
		end = strings.LastIndexByte(patch[:max(room, 0)], '\n') + 1
	}
	f.Patch, f.Cut = patch[:end], strings.Count(patch[end:], "\n")
}

// Summary is the file in a line, without its patch.
func (f File) Summary() string {
	line := f.Status + " " + f.Path
	if f.Added+f.Removed > 0 {
		line += fmt.Sprintf(" +%d -%d", f.Added, f.Removed)
	}
	return strings.TrimSpace(line + " " + f.Note)
}
