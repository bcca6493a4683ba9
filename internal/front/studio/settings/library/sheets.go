package library

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"archimedes/internal/agent/resources"
	"archimedes/internal/front/slash"
	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/store/config"
)

// Kind is a sort of file with front matter. Its value is the name of its directory.
type Kind string

// The kinds.
const (
	Skills    Kind = "skills"
	Templates Kind = "prompts"
)

// Item is a file of a kind, whether or not it loads.
type Item struct {
	Path        string     `json:"path"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Scope       edit.Scope `json:"scope"`
	// Shadowed says that another file has the name, and Excluded that a rule in the settings leaves this one out.
	Shadowed  bool   `json:"shadowed"`
	Excluded  bool   `json:"excluded"`
	Untrusted bool   `json:"untrusted"`
	Problem   string `json:"problem,omitzero"`

	// owner is the scope in whose settings or directories it was found.
	owner edit.Scope
	// claudes says that it is among the files of Claude Code, where a skill needs no description.
	claudes bool
}

// Listing is all files of a kind.
type Listing struct {
	Items []Item `json:"items"`
	// Dirs has where each scope keeps a new one.
	Dirs    map[edit.Scope]string `json:"dirs"`
	Trusted bool                  `json:"trusted"`
}

// Pick is a kind and, where one is meant, the path of an Item.
type Pick struct {
	Kind Kind   `json:"kind"`
	Path string `json:"path,omitzero"`
}

// Opened is an Item with its content.
type Opened struct {
	Item
	Text  string          `json:"text"`
	Sheet resources.Sheet `json:"sheet"`
	// Editable is false for another's file, and for one that does not parse.
	Editable bool `json:"editable"`
	// Others names what else lies in a skill's folder. Linked says that the folder is a symlink.
	Others []string `json:"others"`
	Linked bool     `json:"linked"`
}

func (e *editor) listSheets(_ context.Context, pick Pick) (Listing, error) {
	find := map[Kind]func([]config.Layer) []resources.Found{
		Skills: func(layers []config.Layer) []resources.Found { return resources.FindSkills(e.Env, e.WorkDir, layers) },
		Templates: func(layers []config.Layer) []resources.Found {
			return resources.FindTemplates(e.Env, e.WorkDir, layers)
		},
	}[pick.Kind]
	if find == nil {
		return Listing{}, errors.New("the kind must be skills or prompts")
	}
	project := config.ProjectDir(e.WorkDir)
	listing := Listing{Trusted: e.Trusted(), Dirs: map[edit.Scope]string{
		edit.User:    filepath.Join(e.AgentDir, string(pick.Kind)),
		edit.Project: filepath.Join(project, string(pick.Kind)),
	}}
	// Of a project that is not trusted, the directories are looked in but the settings are not followed.
	settings, _ := config.Load(e.AgentDir, map[bool]string{true: project}[listing.Trusted])
	layers := settings.Layers
	if !listing.Trusted {
		layers = slices.Insert(layers, 0, config.Layer{Dir: project, Project: true})
	}
	claimed := map[string]bool{}
	for _, found := range find(layers) {
		item := e.open(pick.Kind, e.itemOf(found)).Item
		if pick.Kind == Skills && !resources.IsSkillFile(item.Path) && item.Description == "" {
			continue // a README, or the like
		}
		item.Untrusted = item.owner == edit.Project && !listing.Trusted
		if !item.Untrusted && !item.Excluded && item.Problem == "" {
			item.Shadowed = claimed[item.Name] || pick.Kind == Templates && slash.Reserved(item.Name)
			claimed[item.Name] = true
		}
		listing.Items = append(listing.Items, item)
	}
	slices.SortStableFunc(listing.Items, func(a, b Item) int {
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return listing, nil
}

func (e *editor) itemOf(found resources.Found) Item {
	item := Item{Path: found.Path, Scope: edit.External, Excluded: !found.Enabled, owner: edit.Scope(found.Scope)}
	item.claudes = resources.IsClaudes(found.SourceInfo)
	switch dir, _ := e.Dir(item.owner); {
	case found.Origin == "package":
		item.Scope = edit.Package
	case found.Source == "auto" && found.BaseDir == dir:
		item.Scope = item.owner
	}
	return item
}

func (e *editor) open(kind Kind, item Item) Opened {
	opened := Opened{Item: item}
	text, err := e.read(item.owner, item.Path)
	opened.Text = text
	if err == nil {
		opened.Sheet, err = resources.ParseSheet(text)
	}
	opened.Editable = err == nil && (item.Scope == edit.User || item.Scope == edit.Project)
	opened.Name, opened.Description = resources.TemplateName(item.Path), opened.Sheet.Description
	if kind == Skills {
		opened.Name = resources.SkillName(item.Path, opened.Sheet.Name)
		if item.claudes {
			opened.Description = cmp.Or(opened.Description, resources.FirstParagraph(opened.Sheet.Body))
		}
		if opened.Description == "" {
			err = cmp.Or(err, errNoDescription)
		}
	}
	opened.Problem = ""
	if err != nil {
		opened.Problem = err.Error()
	}
	return opened
}

// openSheet is the only way from a page's path to a file.
func (e *editor) openSheet(ctx context.Context, pick Pick) (Opened, error) {
	listing, err := e.listSheets(ctx, pick)
	if err != nil {
		return Opened{}, err
	}
	at := slices.IndexFunc(listing.Items, func(item Item) bool { return item.Path == pick.Path })
	if at < 0 {
		return Opened{}, errGone
	}
	opened := e.open(pick.Kind, listing.Items[at])
	if folder := e.folderOf(pick.Kind, opened.Item); folder != "" {
		children, _ := os.ReadDir(folder)
		for _, child := range children {
			if child.Name() != filepath.Base(opened.Path) {
				opened.Others = append(opened.Others, child.Name())
			}
		}
		info, err := os.Lstat(folder)
		opened.Linked = err == nil && info.Mode()&fs.ModeSymlink != 0
	}
	return opened, nil
}

// folderOf returns the folder that belongs to a skill alone, or "".
func (e *editor) folderOf(kind Kind, item Item) string {
	dir, err := e.Dir(item.Scope)
	folder := filepath.Dir(item.Path)
	if err == nil && kind == Skills && resources.IsSkillFile(item.Path) && folder != filepath.Join(dir, string(kind)) {
		return folder
	}
	return ""
}
