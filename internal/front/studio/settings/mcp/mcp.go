// Package mcp edits the files that define MCP servers.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"archimedes/internal/front/studio/settings/edit"
	"archimedes/internal/mcp/servers"
	"archimedes/internal/store/config"
	"archimedes/internal/sys/calls"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

type editor struct{ edit.Files }

// Register adds the methods mcp.*.
func Register(t calls.Table, files edit.Files) {
	calls.Handle(t, "mcp.list", editor{files}.list)
	calls.Do(t, "mcp.save", editor{files}.save)
	calls.Do(t, "mcp.switch", editor{files}.flip)
}

// File is one in which servers are looked for.
type File struct {
	Path  string     `json:"path"`
	Scope edit.Scope `json:"scope"`
}

// Source is what one file says of a server.
type Source struct {
	File
	Entry     edit.Entry `json:"entry"`
	Transport Transport  `json:"transport"`
}

// Server has its sources from the lowest to the highest.
type Server struct {
	Name    string   `json:"name"`
	Sources []Source `json:"sources"`
	// Address, Description and Disabled are those of the merged server, if it loads.
	Address     string `json:"address"`
	Description string `json:"description"`
	Disabled    bool   `json:"disabled"`
}

// List is the servers of all files, each once.
type List struct {
	Servers []Server `json:"servers"`
	// Homes are the files for a new server, which Pi reads too.
	Homes     []File   `json:"homes"`
	Trusted   bool     `json:"trusted"`
	Exposures []string `json:"exposures"`
	Problems  []string `json:"problems"`
}

// Transport is how a server is reached.
type Transport string

// An inherited one is that of a lower file's entry, which this one adjusts.
const (
	Stdio     Transport = "stdio"
	HTTP      Transport = "http"
	Inherited Transport = "inherited"
)

// Change is for an entry of one of the files that were listed.
type Change struct {
	edit.EntryChange
	Path string `json:"path"`
	// Transport, where it is not the entry's old one, takes the members of the others out.
	Transport Transport `json:"transport,omitzero"`
}

func (e editor) place(trusted bool) servers.Place {
	return servers.Place{Env: e.Env, AgentDir: e.AgentDir, WorkDir: e.WorkDir, Trusted: trusted}
}

func (e editor) files() (files []File) {
	place := e.place(true)
	for _, path := range place.Files() {
		file := File{path, edit.External}
		switch path {
		case place.UserFile():
			file.Scope = edit.User
		case place.SharedFile(), place.OverrideFile():
			file.Scope = edit.Project
		}
		files = append(files, file)
	}
	return files
}

func (e editor) list(context.Context, calls.None) (List, error) {
	place := e.place(e.Trusted())
	loaded, problems := servers.Load(place)
	list := List{
		Homes:   []File{{place.UserFile(), edit.User}, {place.OverrideFile(), edit.Project}},
		Trusted: place.Trusted, Exposures: servers.Exposures(), Problems: edit.Messages(problems...),
	}
	for _, file := range e.files() {
		var found servers.List
		err := e.Confine(file.Scope, file.Path)
		if err == nil {
			found, err = servers.ReadList(file.Path)
		}
		if err != nil && !slices.Contains(list.Problems, err.Error()) {
			list.Problems = append(list.Problems, err.Error())
		}
		for _, entry := range e.Entries(found.Entries) {
			at := slices.IndexFunc(list.Servers, func(s Server) bool { return s.Name == entry.Name })
			if at < 0 {
				at = len(list.Servers)
				list.Servers = append(list.Servers, summary(entry.Name, loaded))
			}
			list.Servers[at].Sources = append(list.Servers[at].Sources, Source{file, entry, transportOf(entry.Value)})
		}
	}
	return list, nil
}

func summary(name string, loaded []*servers.Server) Server {
	for _, s := range loaded {
		if s.Name == name {
			return Server{Name: name, Address: s.Address(), Description: s.Description, Disabled: s.Disabled}
		}
	}
	return Server{Name: name}
}

func (e editor) save(ctx context.Context, change Change) error {
	files := e.files()
	at := slices.IndexFunc(files, func(f File) bool { return f.Path == change.Path && f.Scope != edit.External })
	if at < 0 {
		return errors.New("only the user's and the project's MCP files can be changed here")
	}
	file := files[at]
	if err := e.Confine(file.Scope, file.Path); err != nil {
		return err
	}
	place := e.place(e.Trusted())
	renames := change.Was != nil && change.Renames()
	// The other files have nothing to do with one that does not load.
	loads := slices.Contains(place.Files(), file.Path)
	if renames && loads {
		if err := servers.CheckRename(place, change.Was.Name, change.Entry.Name); err != nil {
			return err
		}
	}
	if change.Entry == nil && change.Was != nil {
		return e.Done(e.remove(ctx, place, change))
	}
	err := e.write(ctx, file, change)
	if err == nil && renames && loads {
		err = e.rename(ctx, place, change.Was.Name, change.Entry.Name)
	}
	if err == nil && change.Entry != nil && file.Path == place.OverrideFile() {
		err = servers.RespellOverride(ctx, place, change.Entry.Name)
	}
	return e.Done(err)
}

func (e editor) rename(ctx context.Context, place servers.Place, from, to string) error {
	if err := servers.Rename(ctx, place, from, to); err != nil {
		return err
	}
	var failures []error
	for _, dir := range e.TrustedProjects() {
		place.WorkDir, place.Trusted = dir, true
		failures = append(failures, servers.FollowRename(ctx, place, from, to))
	}
	return errors.Join(failures...)
}

// Switch turns a server on or off, as /mcp does.
type Switch struct {
	Name string `json:"name"`
	On   bool   `json:"on"`
}

func (e editor) flip(ctx context.Context, s Switch) error {
	place := e.place(e.Trusted())
	loaded, _ := servers.Load(place) // the list has the problems
	at := slices.IndexFunc(loaded, func(server *servers.Server) bool { return server.Name == s.Name })
	if at < 0 {
		return fmt.Errorf("the MCP server %q does not load", s.Name)
	}
	_, _, err := servers.SaveDisabled(ctx, place, *loaded[at], !s.On)
	return e.Done(err)
}

func (e editor) remove(ctx context.Context, place servers.Place, change Change) error {
	list, err := servers.ReadList(change.Path)
	if err != nil {
		return err
	}
	isAsListed := func(entry edit.Entry) bool {
		return entry.Name == change.Was.Name && jsonx.Same(entry.Value, change.Was.Value)
	}
	if !change.Overwrite && !slices.ContainsFunc(e.Entries(list.Entries), isAsListed) {
		return edit.Changed(change.Path)
	}
	return servers.Remove(ctx, place, change.Path, change.Was.Name)
}

func (e editor) write(ctx context.Context, file File, change Change) error {
	return config.EditJSON(ctx, file.Path, 0o600, func(doc *config.Document) error {
		list, err := servers.ListIn(file.Path, doc)
		if err != nil {
			return err
		}
		if err := checkName(change, list); err != nil {
			return err
		}
		key := list.Key
		if change.Was != nil {
			key = list.KeyOf(doc, change.Was.Name)
		}
		return e.Apply(doc, file.Path, key, change.EntryChange, func(old, value jsonx.Value) (jsonx.Value, error) {
			if old == nil || transportOf(old) != change.Transport {
				value = change.Transport.keepIn(value)
			}
			if transportOf(value) != change.Transport {
				return nil, i18n.NewError("a server needs a command or a URL")
			}
			return servers.WithPiSwitch(value), servers.Check(value, file.Scope == edit.Project)
		})
	})
}

func checkName(change Change, list servers.List) error {
	if !change.Renames() {
		return nil
	}
	name := change.Entry.Name
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !servers.IsNameRune(r) }) {
		return i18n.NewError("a server's name may hold only letters, digits, _ and -")
	}
	for _, other := range list.Entries {
		// Pi takes - and _ in a name for the same.
		alike := strings.ReplaceAll(other.Name, "-", "_") == strings.ReplaceAll(name, "-", "_")
		if alike && (change.Was == nil || change.Was.Name != other.Name) {
			return fmt.Errorf("%s has %q already", change.Path, other.Name)
		}
	}
	return nil
}

// plainKey is a member's name in any spelling that the loader takes.
func plainKey(m jsonx.Member) string { return strings.ToLower(strings.ReplaceAll(m.Name, "_", "")) }

func transportOf(entry jsonx.Value) Transport {
	members, _ := jsonx.Members(entry)
	for _, member := range members {
		if transport, ok := map[string]Transport{"command": Stdio, "url": HTTP}[plainKey(member)]; ok {
			return transport
		}
	}
	return Inherited
}

// keepIn returns an entry without the members of other transports.
func (t Transport) keepIn(entry jsonx.Value) jsonx.Value {
	owners := map[string]Transport{
		"command": Stdio, "args": Stdio, "env": Stdio, "cwd": Stdio,
		"url": HTTP, "headers": HTTP, "oauth": HTTP, "auth": HTTP, "bearertoken": HTTP, "bearertokenenv": HTTP,
	}
	members, _ := jsonx.Members(entry)
	return jsonx.Object(slices.DeleteFunc(members, func(m jsonx.Member) bool {
		owner, owned := owners[plainKey(m)]
		return owned && owner != t || plainKey(m) == "type"
	}))
}
