package sandbox

import (
	"fmt"
	"net/netip"
	"strings"
)

// seatbeltProfile is a policy in the language of macOS's sandbox-exec, in which the last rule that matches counts.
// proxy is the zero value if there is none.
func seatbeltProfile(policy *Policy, proxy netip.AddrPort) string {
	var profile strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&profile, format+"\n", args...) }
	line(`(version 1)`)
	line(`(allow default)`)
	// These ask another process to start a program.
	line(`(deny appleevent-send lsopen job-creation)`)
	line(`(deny file-write*)`)
	line(`(allow file-write* (regex #"^/dev/(null|zero|ptmx|dtracehelper|tty.*|fd/.*)$"))`)
	for _, rule := range policy.ordered() {
		path := seatbeltString(rule.Path)
		switch rule.Access {
		case Write:
			line(`(allow file-read-data file-write* (subpath %s))`, path)
			line(`(deny file-write-unlink (literal %s))`, path)
		case Read:
			line(`(allow file-read-data (subpath %s))`, path)
			line(`(deny file-write* (subpath %s))`, path)
		case Hidden:
			line(`(deny file-read-data file-write* (subpath %s))`, path)
		}
	}
	line(`(deny network-outbound (remote unix-socket))`)
	for _, socket := range policy.Sockets {
		line(`(allow network-outbound (remote unix-socket (subpath %s)))`, seatbeltString(socket))
	}
	if !policy.Offline {
		line(`(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))`)
		return profile.String()
	}
	line(`(deny network-outbound (remote ip "*:*"))`)
	if proxy.IsValid() {
		line(`(allow network-outbound (remote ip "localhost:%d"))`, proxy.Port())
	}
	return profile.String()
}

func seatbeltString(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
}
