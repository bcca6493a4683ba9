package servers

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"archimedes/internal/store/config"
	"archimedes/internal/sys/jsonx"
)

// edit changes a file, which is made with that mode if there is none.
func edit(ctx context.Context, path string, mode fs.FileMode, change func(*config.Document, List) error) error {
	return config.EditJSON(ctx, path, mode, func(doc *config.Document) error {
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
	err = edit(ctx, path, 0o600, func(doc *config.Document, list List) error {
		replaced = list.Has(name)
		doc.Delete(list.vsCodeKey, name)
		return doc.Set(entry, list.Key, name)
	})
	return replaced, err
}

// Remove takes an entry out of a file.
func Remove(ctx context.Context, path, name string) error {
	if list, err := ReadList(path); err != nil {
		return err
	} else if !list.Has(name) {
		return fmt.Errorf("%s has no MCP server %q", path, name)
	}
	return edit(ctx, path, 0o600, func(doc *config.Document, list List) error {
		doc.Delete(list.Key, name)
		doc.Delete(list.vsCodeKey, name)
		return nil
	})
}

// SaveDisabled switches a server off or on in the project's override, and returns it as it then is.
func SaveDisabled(ctx context.Context, place Place, s Server, disabled bool) (*Server, error) {
	s.Disabled = disabled
	return &s, edit(ctx, place.OverrideFile(), 0o666, func(doc *config.Document, list List) error {
		if slices.ContainsFunc(list.Entries, func(entry jsonx.Member) bool {
			var own fields
			return entry.Name == s.Name && jsonx.Unmarshal(entry.Value, &own) == nil && own["enabled"] != nil
		}) {
			doc.Delete(list.Key, s.Name, "disabled")
			return doc.Set(!disabled, list.Key, s.Name, "enabled")
		}
		return doc.Set(disabled, list.Key, s.Name, "disabled")
	})
}

// SaveDirect makes just the chosen ones of a server's visible tools direct, in the project's override, and returns
// the server as it then is.
func SaveDirect(ctx context.Context, place Place, s Server, visible, chosen []string) (*Server, error) {
	chosen = slices.DeleteFunc(slices.Clone(visible), func(tool string) bool { return !slices.Contains(chosen, tool) })
	return &s, edit(ctx, place.OverrideFile(), 0o666, func(doc *config.Document, list List) error {
		if s.overall != "" || s.rules != nil {
			return s.setRules(doc, list.Key, visible, chosen)
		}
		s.direct, s.directOnly = nil, chosen
		if len(chosen) == 0 || len(chosen) == len(visible) {
			s.direct, s.directOnly = new(len(chosen) > 0), nil
			return doc.Set(*s.direct, list.Key, s.Name, "directTools")
		}
		return doc.Set(chosen, list.Key, s.Name, "directTools")
	})
}

// setRules is for a server in Pi's dialect, which outranks directTools. The inherited rules are repeated, because
// the override's replace them.
func (s *Server) setRules(doc *config.Document, listKey string, visible, chosen []string) error {
	for _, tool := range visible {
		want := "deferred"
		if slices.Contains(chosen, tool) {
			want = "direct"
		}
		if now := s.exposureOf(tool); now == "" || (now == "direct") != (want == "direct") {
			others := slices.DeleteFunc(slices.Clone(s.rules), func(r rule) bool { return r.pattern == tool })
			s.rules = slices.Concat(others, []rule{newRule(tool, want)})
		}
	}
	for _, r := range s.rules {
		if err := doc.Set(r.exposure, listKey, s.Name, "toolExposure", r.pattern); err != nil {
			return err
		}
	}
	return nil
}
