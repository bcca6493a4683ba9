package sandbox

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"archimedes/internal/sys/shell/watch"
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

// Servers are those that confined commands have started, which they may reach although the network is closed.
// The zero value is ready, and safe for concurrent use.
type Servers struct {
	mu     sync.Mutex
	byPort map[uint16][]watch.Server
}

func (s *Servers) add(server watch.Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPort == nil {
		s.byPort = map[uint16][]watch.Server{}
	}
	port := server.Address.Port()
	open := slices.DeleteFunc(s.byPort[port], func(old watch.Server) bool { return !old.IsOpen() })
	s.byPort[port] = append(open, server)
}

func (s *Servers) has(address netip.AddrPort) bool {
	ip := address.Addr()
	if !ip.IsLoopback() && !ip.IsUnspecified() {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.byPort[address.Port()], func(server watch.Server) bool {
		bound := server.Address.Addr()
		takesAny := bound.IsUnspecified() && (bound.Is4() == ip.Is4() || server.AlsoIPv4)
		return (bound == ip || takesAny) && server.IsOpen()
	})
}
