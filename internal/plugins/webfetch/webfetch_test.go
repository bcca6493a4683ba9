package webfetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/sys/environ"
	"archimedes/plugin"
)

func TestOnlyAddressesOfTheInternetArePublic(t *testing.T) {
	for address := range strings.FieldsSeq("127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 172.31.255.255 " +
		"192.168.1.1 169.254.1.1 100.64.0.1 100.127.0.1 192.0.0.8 198.18.0.1 203.0.113.5 224.0.0.1 240.0.0.1 " +
		"255.255.255.255 :: ::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::127.0.0.1 fe80::1%eth0 fc00::1 fd12::1 fec0::1 " +
		"ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1") {
		assert.False(t, isPublic(netip.MustParseAddr(address)), address)
	}
	for address := range strings.FieldsSeq("1.2.3.4 172.32.0.1 100.128.0.1 ::ffff:1.2.3.4 2600::1 64:ff9b::102:304") {
		assert.True(t, isPublic(netip.MustParseAddr(address)), address)
	}
	for host := range strings.FieldsSeq("localhost LOCALHOST. a.localhost wiki nas.local x.internal 0x7f.1 2130706433 ::1") {
		assert.True(t, looksLocal(host), host)
	}
	for host := range strings.FieldsSeq("example.com 1.2.3.4 localhost.example.com 9to5.example") {
		assert.False(t, looksLocal(host), host)
	}
}

func TestAnAddressIsReadAsABrowserWould(t *testing.T) {
	for typed, want := range map[string]string{
		"example.com/a?b=c:d": "https://example.com/a?b=c:d", "localhost:3000/x": "http://localhost:3000/x",
		"HTTP://example.com": "http://example.com", "[::1]:80": "http://[::1]:80",
	} {
		got, err := parseURL(" " + typed + "\n")
		require.NoError(t, err, typed)
		assert.Equal(t, want, got.String())
	}
	for _, typed := range []string{"", "/etc/hosts", "file:///etc/hosts", "ftp://a.test/x", "mailto:a@b.test", "http://"} {
		_, err := parseURL(typed)
		assert.Error(t, err, typed)
	}
}

// recordingFetcher resolves nothing but docs.test, which is on loopback.
func recordingFetcher(visits *[]string, refused string) fetcher {
	return fetcher{
		permit: func(_ context.Context, visit plugin.Visit) error {
			*visits = append(*visits, visit.URL.Hostname()+" "+visit.Private)
			if refused != "" && visit.Private == refused {
				return errors.New("refused")
			}
			return nil
		},
		lookUp: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			if host != "docs.test" {
				return nil, errors.New("no such host")
			}
			return []netip.Addr{netip.MustParseAddr("::ffff:127.0.0.1")}, nil
		},
	}
}

func TestANameIsJudgedByTheAddressThatIsDialled(t *testing.T) {
	var visits, served []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		served = append(served, r.RequestURI)
	}))
	defer server.Close()
	target, _ := url.Parse(strings.Replace(server.URL, "127.0.0.1", "DOCS.test", 1))

	_, err := recordingFetcher(&visits, "127.0.0.1").get(t.Context(), target)
	require.EqualError(t, err, "refused")
	assert.Equal(t, []string{"docs.test ", "docs.test 127.0.0.1"}, visits)
	assert.Empty(t, served)
	_, err = recordingFetcher(&visits, "").get(t.Context(), target)
	require.NoError(t, err)

	// The same server stands in for a proxy, which alone knows other.test.
	proxied := recordingFetcher(&visits, "127.0.0.1")
	proxied.env = environ.Env{"HTTP_PROXY=" + server.URL}
	_, err = proxied.get(t.Context(), &url.URL{Scheme: "http", Host: "other.test", Path: "/a"})
	require.NoError(t, err)
	_, err = proxied.get(t.Context(), target)
	require.EqualError(t, err, "refused")
	assert.Equal(t, []string{"/", "http://other.test/a"}, served)
}

func TestTheDeclaredCharsetCounts(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for _, c := range []struct{ body, contentType, want string }{
		{"\x93\xfa\x96\x7b", "text/html; charset=Shift_JIS", "日本"},
		{"<meta charset=gbk>\xd6\xd0\xce\xc4", "text/html", "中文"},
		{`<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">` + "\xc4\xc1", "text/html", "да"},
		{padding + "<meta charset='windows-1251'>\xe4\xe0", "text/html", "да"},
		{"<meta charset=gbk>caf\xe9", `text/html; charset="ISO-8859-1"`, "café"},
		{"\xff\xfeh\x00\xe9\x00", "text/html; charset=utf-8", "hé"},
		{padding + "café", "text/html", "café"},
		{"caf\xe9", "text/plain", "café"},
		{`{"a": "<meta charset=gbk>é"}`, "application/json", `é"}`},
		{`<?xml version="1.0" encoding="EUC-KR"?>` + "\xc7\xd1", "application/xml", "한"},
	} {
		got := decode([]byte(c.body), c.contentType, strings.HasPrefix(c.contentType, "text/html"))
		assert.True(t, strings.HasSuffix(got, c.want), "%q gave %q", c.body, got)
	}
	assert.Equal(t, "a", decode([]byte("\ufeffa"), "", false))
	assert.Equal(t, "éé", decode([]byte(strings.Repeat("é", maxBodyBytes))[:maxBodyBytes+1], "text/plain", false)[:4])
}

func TestNoPageBlowsUp(t *testing.T) {
	address := &url.URL{Scheme: "http", Host: "docs.test"}
	for name, page := range map[string]string{
		"deep":   strings.Repeat("<div>", 20_000) + "word",
		"quotes": strings.Repeat("<blockquote>", 400) + strings.Repeat("word<p>", 2000),
		"spans":  `<table><tr><td colspan=999999999 rowspan=999999999>word</table>`,
		"ragged": "<table><tr>" + strings.Repeat("<td>word", 2000) + strings.Repeat("<tr><td>a", 2000),
	} {
		doc, err := fromHTML(t.Context(), page, address)
		require.NoError(t, err, name)
		assert.Contains(t, doc.text, "word", name)
		assert.Less(t, len(doc.text), 100_000, name)
	}
	page := fmt.Sprintf(`<base href="/%s/">%s`, strings.Repeat("a", 100_000), strings.Repeat("<a href=b>c</a> ", 2000))
	doc, err := fromHTML(t.Context(), page, address)
	require.NoError(t, err)
	assert.Less(t, len(doc.text), 2*maxLinkBytes)
}

func TestPagesAddUpToTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a\né日😀"))).Draw(t, "text")
		size := rapid.IntRange(4, 20).Draw(t, "size")
		pages := paginate(text, size)
		assert.Equal(t, text, strings.Join(pages, ""))
		for _, page := range pages {
			assert.True(t, len(page) <= size && utf8.ValidString(page), "%q", page)
		}
	})
}
