package sandbox

import (
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"archimedes/internal/sys/shell/watch"
)

// Servers are those that confined commands have started, which later ones may reach even if the network is closed.
// The zero value is ready, and safe for concurrent use.
type Servers struct {
	mu     sync.Mutex
	byPort map[uint16][]watch.Server
	// sockets has the time at which each Unix socket was made, by its path.
	sockets map[string]time.Time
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

func (s *Servers) addSocket(path string, born time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sockets == nil {
		s.sockets = map[string]time.Time{}
	}
	s.sockets[path] = born
}

// Sockets returns the paths of the Unix sockets that are still theirs.
func (s *Servers) Sockets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.sockets, func(path string, born time.Time) bool { return !birthTime(path).Equal(born) })
	return slices.Collect(maps.Keys(s.sockets))
}
