package webfetch

import (
	"net/netip"
	"slices"
	"strings"
)

// reserved are the ranges that IANA does not list as globally reachable, and that netip takes for public.
const reserved = "0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 " +
	"203.0.113.0/24 240.0.0.0/4 2001::/23 2001:db8::/32 3fff::/20"

// isPublic reports whether an address is one of the internet at large.
func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) }
	switch bytes := address.As16(); {
	case in("64:ff9b::/96"): // NAT64
		return isPublic(netip.AddrFrom4([4]byte(bytes[12:])))
	case in("2002::/16"): // 6to4
		return isPublic(netip.AddrFrom4([4]byte(bytes[2:6])))
	case address.Is6() && !in("2000::/3"):
		return false
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && !slices.ContainsFunc(strings.Fields(reserved), in)
}

// looksLocal reports whether a host is plainly no public one, before it is looked up.
func looksLocal(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return !isPublic(address)
	}
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	last := labels[len(labels)-1]
	// A proxy may read 0x7f.1 as an address.
	isNumber := last == "" || '0' <= last[0] && last[0] <= '9'
	return len(labels) == 1 || isNumber || slices.Contains([]string{"localhost", "local", "internal", "arpa"}, last)
}
