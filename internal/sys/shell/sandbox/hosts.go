package sandbox

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// AllowsHost reports whether a list names a host, with this port or none.
func AllowsHost(hosts []string, host, port string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	return slices.ContainsFunc(hosts, func(entry string) bool {
		entry = strings.ToLower(strings.TrimSpace(entry))
		name, onlyPort, err := net.SplitHostPort(entry)
		if err != nil {
			name, onlyPort = strings.Trim(entry, "[]"), port
		}
		domain, isPattern := strings.CutPrefix(name, "*")
		return onlyPort == port && (name == host || isPattern && strings.HasPrefix(domain, ".") && strings.HasSuffix(host, domain))
	})
}

// allowsAddress is for a connection that passes the proxy by, as a database's client does.
func allowsAddress(hosts []string, address netip.AddrPort) bool {
	port := strconv.Itoa(int(address.Port()))
	return AllowsHost(hosts, address.Addr().String(), port) ||
		address.Addr().IsLoopback() && AllowsHost(hosts, "localhost", port)
}
