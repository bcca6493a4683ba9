package lsp

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"archimedes/internal/agent/tools/problems"
	"archimedes/internal/store/safefile"
	"archimedes/internal/sys/walk"
)

const (
	maxFileBytes = 2 << 20
	// maxOpen bounds the open files, of which maxUsers are opened for each one that is edited.
	maxOpen, maxUsers = 60, 20
	// The first walk through the project has longer than later ones, which only look for new files, and than a search.
	firstScanPatience, scanPatience = 10 * time.Second, time.Second
)

// The kinds of change of a file.
const (
	created = iota + 1
	changed
	deleted
)

// documents keep one process's picture of the project's files current. They are for one goroutine.
type documents struct {
	*conn
	// withheld knows the files that the server must not be handed.
	withheld func(path string) bool
	open     map[string]*document
	// clock counts uses, and so also makes the versions rise.
	clock int
	// stamps are those of the files on disk that the server follows.
	stamps map[string]stamp
	// checked has the text of each open file at the last check.
	checked map[string]string
}

type document struct {
	text string
	used int
	// usersKnown says that the files which may use it have been opened.
	usersKnown bool
}

type stamp struct{ size, modified int64 }

// readText returns a file as an editor would hold it.
func readText(path string) (string, error) {
	data, err := safefile.Read(path, maxFileBytes)
	return strings.TrimPrefix(string(data), "\ufeff"), err
}

// set opens a file with a text, or changes it to that.
func (d *documents) set(path, text string) {
	d.clock++
	id := documentID(path)
	id["version"] = d.clock
	doc := d.open[path]
	switch {
	case doc == nil:
		doc = new(document)
		d.open[path] = doc
		d.feed.expect(path, d.clock)
		d.notify("textDocument/didOpen", object{"textDocument": merged(id, object{
			"languageId": languageOf(path), "text": text,
		})})
		d.feed.stir()
	case doc.text != text:
		d.feed.expect(path, d.clock)
		d.notify("textDocument/didChange", object{"textDocument": id, "contentChanges": []object{{"text": text}}})
		d.feed.stir()
	}
	doc.text, doc.used = text, d.clock
}

// load is set with what is on disk.
func (d *documents) load(path string) error {
	text, err := readText(path)
	if err == nil && d.withheld(path) {
		err = fs.ErrPermission
	}
	if err == nil {
		d.set(path, text)
	}
	return err
}

func (d *documents) shut(path string) {
	delete(d.open, path)
	d.feed.forget(path)
	d.notify("textDocument/didClose", object{"textDocument": documentID(path)})
	d.feed.stir()
}

// saved says that an edit is on disk. Some servers check only then.
func (d *documents) saved(path string, isNew bool) {
	if isNew {
		d.announce(map[string]int{path: created})
	}
	d.stamps[path], _ = stampOf(path)
	d.notify("textDocument/didSave", object{"textDocument": documentID(path)})
	d.feed.stir()
}

// trim closes the files that have not been used for longest.
func (d *documents) trim() {
	paths := slices.SortedFunc(maps.Keys(d.open), func(a, b string) int { return d.open[b].used - d.open[a].used })
	for _, path := range paths[min(len(paths), maxOpen):] {
		d.shut(path)
	}
}

// refresh brings the open files up to date, but for those that have an edit to come.
func (d *documents) refresh(isEdited func(path string) bool) {
	for path, doc := range d.open {
		if isEdited(path) {
			continue
		}
		switch text, err := readText(path); {
		case err == nil && text == doc.text:
		case d.load(path) != nil:
			d.shut(path)
		default:
			d.saved(path, false)
		}
	}
}

// rescan tells the server of the files that others have changed, made or deleted.
func (d *documents) rescan(ctx context.Context, isEdited func(path string) bool) {
	isFirst, patience := d.stamps == nil, scanPatience
	if isFirst {
		patience = firstScanPatience
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	pool := walk.NewPool()
	defer pool.Close()
	stamps := merged(d.stamps, nil)
	for entry := range walk.Tree(ctx, pool, d.env, d.root) {
		if !entry.Regular || !d.follows(entry.Path) {
			continue
		}
		stamps[filepath.Join(d.root, entry.Path)] = stamp{}
	}
	changes := map[string]int{}
	for path := range stamps {
		old, known := d.stamps[path]
		now, exists := stampOf(path)
		stamps[path] = now
		switch {
		case !exists:
			changes[path] = deleted
			delete(stamps, path)
		case isFirst || isEdited(path):
		case !known:
			changes[path] = created
		case now != old:
			changes[path] = changed
		}
	}
	d.stamps = stamps
	d.announce(changes)
}

func stampOf(path string) (_ stamp, exists bool) {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}, false
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}, true
}

func (d *documents) announce(changes map[string]int) {
	var events []object
	for path, kind := range changes {
		events = append(events, object{"uri": uriOf(path), "type": kind})
	}
	if events != nil {
		d.notify("workspace/didChangeWatchedFiles", object{"changes": events})
		d.feed.stir()
	}
}

// openUsers opens the nearest files that name an open one, for a server that reports only on open files.
func (d *documents) openUsers(path string, isEdited func(path string) bool) {
	doc := d.open[path]
	if d.seesProject || doc.usersKnown {
		return
	}
	doc.usersKnown = true
	name, _, _ := strings.Cut(filepath.Base(path), ".")
	if name == "index" || name == "__init__" {
		name = filepath.Base(filepath.Dir(path))
	}
	d.openSome(path, func(other, text string) bool { return !isEdited(other) && imports(text, name) })
}

// openMentions opens some files that have a word, since a server may search only the projects of its open files.
func (d *documents) openMentions(word string) {
	if !d.seesProject {
		d.openSome(d.root, func(_, text string) bool { return strings.Contains(text, word) })
	}
}

func (d *documents) openSome(near string, wanted func(path, text string) bool) {
	deadline, room := time.Now().Add(scanPatience), maxUsers
	for _, path := range d.nearest(near) {
		if room == 0 || time.Now().After(deadline) {
			return
		}
		if text, _ := readText(path); path != near && wanted(path, text) && d.load(path) == nil {
			room--
		}
	}
}

// nearest lists the server's files by how many folders they share with a path.
func (d *documents) nearest(path string) []string {
	shared := map[string]int{}
	for other := range d.stamps {
		if !d.handles(other) {
			continue
		}
		n := 0
		for n < min(len(path), len(other)) && path[n] == other[n] {
			n++
		}
		shared[other] = strings.Count(path[:n], string(filepath.Separator))
	}
	return slices.SortedFunc(maps.Keys(shared), func(a, b string) int {
		return cmp.Or(shared[b]-shared[a], strings.Compare(a, b))
	})
}

// imports guesses whether a source file takes something from a module.
func imports(text, module string) bool {
	if !strings.Contains(text, module) {
		return false
	}
	for line := range strings.Lines(text) {
		has := func(word string) bool { return len(findWord(line, word)) > 0 }
		if has(module) && slices.ContainsFunc([]string{"import", "from", "require", "include", "use"}, has) {
			return true
		}
	}
	return false
}

// check returns the errors once the server has caught up, and how the open files have changed since the last check.
func (d *documents) check(ctx context.Context) ([]problems.Problem, map[string]*problems.Change, error) {
	found := d.feed.settle(ctx, d.canPull)
	changes, texts := map[string]*problems.Change{}, map[string]string{}
	for path, doc := range d.open {
		texts[path] = doc.text
		if old, known := d.checked[path]; known && old != doc.text {
			changes[path] = problems.Compare(old, doc.text)
		}
		if !d.canPull() {
			continue
		}
		pulled, err := d.pull(ctx, path)
		if _, refused := errors.AsType[refusedError](err); err != nil && !refused {
			return nil, nil, err
		}
		found = append(found, pulled...)
	}
	d.checked = texts
	slices.SortFunc(found, func(a, b problems.Problem) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line, strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(found), changes, ctx.Err()
}
