package edit

import (
	"net/url"
	"slices"
	"strings"

	"archimedes/internal/front/studio/settings/secrets"
	"archimedes/internal/sys/i18n"
	"archimedes/internal/sys/jsonx"
)

// NewHost returns a host to which an entry sends requests and the old one did not, or "".
func NewHost(old, entry jsonx.Value) string {
	known := hostsOf(old)
	for _, host := range hostsOf(entry) {
		if !slices.Contains(known, host) {
			return host
		}
	}
	return ""
}

// hostsOf takes a provider, one of its models, or an MCP server.
func hostsOf(entry jsonx.Value) (hosts []string) {
	members, _ := jsonx.Members(entry)
	for _, member := range members {
		var address string
		var models []jsonx.Value
		switch name := strings.ToLower(member.Name); {
		case (name == "url" || name == "baseurl") && jsonx.Unmarshal(member.Value, &address) == nil && address != "":
			if parsed, err := url.Parse(strings.TrimSpace(address)); err == nil && parsed.Host != "" {
				address = strings.ToLower(parsed.Host)
			}
			hosts = append(hosts, address)
		case name == "models" && jsonx.Unmarshal(member.Value, &models) == nil:
			for _, model := range models {
				hosts = append(hosts, hostsOf(model)...)
			}
		}
	}
	return hosts
}

// Restore puts the keys of an old entry back into what a page has made of it. A key that the page did not show does
// not follow the entry to another host.
func (f Files) Restore(entry, old jsonx.Value) (jsonx.Value, error) {
	restored, err := f.Secrets.Restore(entry, old)
	if err == nil && secrets.HasMark(entry) && NewHost(old, restored) != "" {
		return nil, i18n.NewError("a hidden key or header was given for another server: type it again, or remove it")
	}
	return restored, err
}
