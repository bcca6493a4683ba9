package servers

import (
	"context"
	"fmt"
	"slices"

	"archimedes/internal/config"
	"archimedes/internal/jsonx"
)

// Put adds an entry to a file, or replaces the one of that name. It refuses one that would not load.
func Put(ctx context.Context, path, name string, entry jsonx.Value) error {
	if _, err := ParseShared(name, entry); err != nil {
		return err
	}
	return config.EditJSON(ctx, path, 0o600, func(doc *config.Document) error { return doc.Set(entry, listKey, name) })
}

// Remove takes an entry out of a file.
func Remove(ctx context.Context, path, name string) error {
	entries, err := readEntries(path)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(entries, func(entry jsonx.Member) bool { return entry.Name == name }) {
		return fmt.Errorf("%s has no MCP server %q", path, name)
	}
	return config.EditJSON(ctx, path, 0o600, func(doc *config.Document) error {
		doc.Delete(listKey, name)
		doc.Delete("servers", name)
		return nil
	})
}

// SaveDisabled switches a server off or on in the project's override, and returns it as it then is.
func SaveDisabled(ctx context.Context, place Place, s Server, disabled bool) (*Server, error) {
	s.Disabled = disabled
	return &s, config.EditJSON(ctx, place.OverrideFile(), 0o666, func(doc *config.Document) error {
		var typed struct {
			Servers map[string]jsonx.Value `json:"mcpServers"`
		}
		var own fields
		if doc.Decode(&typed) == nil && jsonx.Unmarshal(typed.Servers[s.Name], &own) == nil && own["enabled"] != nil {
			doc.Delete(listKey, s.Name, "disabled")
			return doc.Set(!disabled, listKey, s.Name, "enabled")
		}
		return doc.Set(disabled, listKey, s.Name, "disabled")
	})
}

// SaveDirect makes just the chosen ones of a server's visible tools direct, in the project's override, and returns
// the server as it then is.
func SaveDirect(ctx context.Context, place Place, s Server, visible, chosen []string) (*Server, error) {
	chosen = slices.DeleteFunc(slices.Clone(visible), func(tool string) bool { return !slices.Contains(chosen, tool) })
	return &s, config.EditJSON(ctx, place.OverrideFile(), 0o666, func(doc *config.Document) error {
		if s.overall != "" || s.rules != nil {
			return s.setRules(doc, visible, chosen)
		}
		if s.direct, s.directOnly = nil, chosen; len(chosen) == 0 || len(chosen) == len(visible) {
			s.direct, s.directOnly = new(len(chosen) > 0), nil
			return doc.Set(*s.direct, listKey, s.Name, "directTools")
		}
		return doc.Set(chosen, listKey, s.Name, "directTools")
	})
}

// setRules is for a server in Pi's dialect, which outranks directTools. The inherited rules are repeated, because
// the override's replace them.
func (s *Server) setRules(doc *config.Document, visible, chosen []string) error {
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
