package servers

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Route is how the model reaches a tool.
type Route int

// A direct tool can also be reached through the gateway.
const (
	Hidden Route = iota
	Gateway
	Direct
)

// Exposure decides the route of each of a server's tools.
type Exposure struct {
	// include is nil where every tool is included.
	include, exclude []rule
	// rules are Pi's toolExposure, in order, and overall its exposure. They outrank direct and directOnly.
	rules   []rule
	overall string
	// direct is nil where the settings decide, or directOnly does.
	direct     *bool
	directOnly []string
}

type rule struct {
	pattern, exposure string
	matches           *regexp.Regexp
}

func newRule(pattern, exposure string) rule {
	r := rule{pattern: pattern, exposure: exposure}
	if strings.Contains(pattern, "*") {
		r.matches = regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "")),
			`\*`, ".*") + "$")
	}
	return r
}

func patterns(typed []string) (rules []rule) {
	for _, pattern := range typed {
		rules = append(rules, newRule(pattern, ""))
	}
	return rules
}

func (r rule) covers(tool string) bool {
	return r.pattern == tool || r.matches != nil && r.matches.MatchString(tool)
}

func covered(tool string, by []rule) bool {
	return slices.ContainsFunc(by, func(r rule) bool { return r.covers(tool) })
}

// Route takes the server's own name for a tool, and what the settings say of direct tools.
func (e Exposure) Route(tool string, directByDefault bool) Route {
	if e.include != nil && !covered(tool, e.include) || covered(tool, e.exclude) {
		return Hidden
	}
	direct := directByDefault
	switch exposure := e.exposureOf(tool); {
	case exposure == "hidden":
		return Hidden
	case exposure != "":
		direct = exposure == "direct"
	case e.directOnly != nil:
		direct = slices.Contains(e.directOnly, tool)
	case e.direct != nil:
		direct = *e.direct
	}
	if direct {
		return Direct
	}
	return Gateway
}

// exposureOf prefers a rule for the very name to the first pattern that matches.
func (e Exposure) exposureOf(tool string) string {
	at := slices.IndexFunc(e.rules, func(r rule) bool { return r.pattern == tool })
	if at < 0 {
		at = slices.IndexFunc(e.rules, func(r rule) bool { return r.covers(tool) })
	}
	if at < 0 {
		return e.overall
	}
	return e.rules[at].exposure
}

// inPiDialect says the same without direct and directOnly.
func (e Exposure) inPiDialect() Exposure {
	e.rules = slices.Clone(e.rules)
	if e.overall == "" && (e.direct != nil || e.directOnly != nil) {
		for _, tool := range e.directOnly {
			if e.exposureOf(tool) == "" {
				e.rules = append(e.rules, newRule(tool, "direct"))
			}
		}
		e.overall = exposureFor(e.direct != nil && *e.direct)
	}
	e.direct, e.directOnly = nil, nil
	return e
}

// choosing makes just the chosen ones of the visible tools direct. Those that the server adds later are direct only if
// all are chosen.
func (e Exposure) choosing(visible, chosen []string) Exposure {
	e = e.inPiDialect()
	if e.overall != "hidden" {
		all := !slices.ContainsFunc(visible, func(tool string) bool { return !slices.Contains(chosen, tool) })
		if all || e.overall == "" || e.overall == "direct" {
			e.overall = exposureFor(all)
		}
	}
	for _, tool := range visible {
		direct := slices.Contains(chosen, tool)
		fits := func(x Exposure) bool {
			return x.exposureOf(tool) != "hidden" && (x.exposureOf(tool) == "direct") == direct
		}
		if fits(e) {
			continue
		}
		e.rules = slices.DeleteFunc(e.rules, func(r rule) bool { return r.pattern == tool })
		if !fits(e) {
			e.rules = append(e.rules, newRule(tool, exposureFor(direct)))
		}
	}
	return e
}

func exposureFor(direct bool) string {
	if direct {
		return "direct"
	}
	return "deferred"
}

// MayBeDirect reports whether a tool that is not yet known could turn out to be direct.
func (e Exposure) MayBeDirect(directByDefault bool) bool {
	switch {
	case slices.ContainsFunc(e.rules, func(r rule) bool { return r.exposure == "direct" }):
		return true
	case e.overall != "":
		return e.overall == "direct"
	case e.direct != nil:
		return *e.direct
	}
	return len(e.directOnly) > 0 || e.directOnly == nil && directByDefault
}

// Secluded reports whether the server as a whole is hidden, which also hides its resources.
func (e Exposure) Secluded() bool { return e.overall == "hidden" }

// Prefix is a way to name a server's tools.
type Prefix string

// Prefixes lists them, the default first.
func Prefixes() []string { return []string{"server", "none", "short", "mcp"} }

// Name returns a tool's name. It may still be too long for a provider, or hold what one refuses.
func (p Prefix) Name(server, tool string) string {
	tool = strings.ReplaceAll(tool, ".", "_")
	switch p {
	case "none":
		return tool
	case "mcp":
		return "mcp__" + escape(server) + "_" + tool
	case "short":
		if cut := len(server) - len("mcp"); cut >= 0 && strings.EqualFold(server[cut:], "mcp") {
			server = strings.TrimSuffix(server[:cut], "-")
		}
		if server == "" {
			return tool
		}
	}
	return escape(server) + "_" + tool
}

func escape(server string) string {
	var escaped strings.Builder
	for _, r := range server {
		if IsNameRune(r) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "_%x_", r)
		}
	}
	return escaped.String()
}

// IsNameRune reports whether every provider allows a character in the name of a tool.
func IsNameRune(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-'
}
