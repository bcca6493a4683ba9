//go:build unix

package sandbox

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLongestRuleCountsAndThenTheLatest(t *testing.T) {
	policy := Policy{Rules: []Rule{
		{"/p/.git/hooks", Read}, {"/p", Read}, {"/p", Write}, {"/h", Hidden}, {"/h/skills", Read},
	}}
	for path, want := range map[string]Access{
		"/": Read, "/p": Write, "/p/a": Write, "/p2": Read, "/p/.git/hooks/x": Read, "/p/.git/hooks2": Write,
		"/h/auth.json": Hidden, "/h/skills/a": Read, "/p/.GIT/Hooks/x": Read, "/p/.GIT/Hooks2": Write, "/h/Skills": Hidden,
	} {
		assert.Equal(t, want, policy.Access(path), path)
	}
	assert.Equal(t, []Rule{{"/h", Hidden}, {"/h/skills", Read}, {"/p", Write}, {"/p/.git/hooks", Read}}, policy.ordered())
}

func TestHostsAreMatchedWholeAndByPort(t *testing.T) {
	hosts := []string{"Example.com", "*.example.org", " localhost:5432", "[::1]:80", "*"}
	for address, want := range map[string]bool{
		"example.com 443": true, "EXAMPLE.COM. 80": true, "www.example.com 443": false, "example.com.evil.test 443": false,
		"a.b.example.org 443": true, "example.org 443": false, "badexample.org 443": false,
		"localhost 5432": true, "localhost 22": false, "::1 80": true,
	} {
		host, port, _ := strings.Cut(address, " ")
		assert.Equal(t, want, AllowsHost(hosts, host, port), address)
	}
	assert.True(t, allowsAddress(hosts, netip.MustParseAddrPort("127.0.0.1:5432")))
	assert.False(t, allowsAddress(hosts, netip.MustParseAddrPort("192.0.2.1:5432")))
}

func TestASeatbeltProfileHasEachExceptionAfterItsRule(t *testing.T) {
	policy := &Policy{
		Rules:   []Rule{{`/a "b\`, Hidden}, {"/p/.git/hooks", Read}, {"/p", Write}},
		Sockets: []string{"/p"}, Offline: true,
	}
	profile := seatbeltProfile(policy, netip.MustParseAddrPort("127.0.0.1:8080"))
	head, rules, _ := strings.Cut(profile, "fd/.*)$\"))\n")
	assert.Contains(t, head, "(deny file-write*)\n")
	assert.Equal(t, `(deny file-read-data file-write* (subpath "/a \"b\\"))
(allow file-read-data file-write* (subpath "/p"))
(deny file-write-unlink (literal "/p"))
(allow file-read-data (subpath "/p/.git/hooks"))
(deny file-write* (subpath "/p/.git/hooks"))
(deny network-outbound (remote unix-socket))
(allow network-outbound (remote unix-socket (subpath "/p")))
(deny network-outbound (remote ip "*:*"))
(allow network-outbound (remote ip "localhost:8080"))
`, rules)

	policy.Offline = false
	assert.NotContains(t, seatbeltProfile(policy, netip.AddrPort{}), "remote ip")
}
