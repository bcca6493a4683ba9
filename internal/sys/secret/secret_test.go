package secret

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestOnlyWhatIsASecretIsMasked(t *testing.T) {
	var s Set
	s.Add("a", "ollama", "lm-studio", "placeholder", "sk-no-key-required", "12345678", "")
	s.AddNamed("a", "Content-Type", "application/json")
	s.AddNamed("a", "GIT_AUTHOR_NAME", "Some Body 1")
	s.AddNamed("a", "KEY_DIR", t.TempDir())
	s.Add("a", "llama-server", "ollama-local")
	s.AddNamed("a", "AUTH_TYPE", "service_account")
	s.AddNamed("a", "--auth-user", "me@example.com")
	s.AddNamed("a", "JIRA_PROJECT_KEY", "shop-web")
	s.AddNamed("a", "GOOGLE_APPLICATION_CREDENTIALS", "./account.json")
	assert.Empty(t, s.entries())

	s.Add("b", `pa"ss\w0rd`)
	s.AddNamed("c", "Authorization", "Bearer abc123def456")
	s.AddNamed("d", "DATABASE_URL", "postgres://me:hunter2hunter2@db/app")
	masked := s.Mask(`pa"ss\w0rd "pa\"ss\\w0rd" abc123def456 me:hunter2hunter2@db`)
	assert.Equal(t, `[hidden secret: b] "[hidden secret: b]" [hidden secret: c] me:[hidden secret: d]@db`, masked)
	assert.Equal(t, "[hidden secret: b]", s.MaskIn("[hidden secret: x] "+masked))
	assert.Empty(t, s.MaskIn("[hidden secret: "))
}

func TestAnEncodedSecretIsMasked(t *testing.T) {
	const value = "p@ss w0rd/+é"
	var s Set
	s.Add("k", value)
	assert.Equal(t, "?key=[hidden secret: k]&a", s.Mask("?key=p%40ss+w0rd%2F%2B%C3%A9&a"))
	assert.Equal(t, "[hidden secret: k]0a", s.Mask(hex.EncodeToString([]byte(value+"\n"))))
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.String().Draw(t, "before"), rapid.String().Draw(t, "after")
		encoded := base64.StdEncoding.EncodeToString([]byte(before + value + after))
		head, tail, found := strings.Cut(s.Mask(encoded), "[hidden secret: k]")
		assert.True(t, found)
		assert.GreaterOrEqual(t, len(encoded)-len(head)-len(tail), len(value)*4/3-1, "all but a byte at each end")
	})
}

func TestAStreamIsMaskedHoweverItIsCut(t *testing.T) {
	var s Set
	s.Add("k", "sk-1234567s", "sk-1234567s-longer", "s9s9s9s9s9")
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SampledFrom([]string{"sk-1234567s", "-longer", "s9s9", "s9", "sk-", "é\n"})
		text := strings.Join(rapid.SliceOf(parts).Draw(t, "parts"), "")
		stream, got := Stream{Set: &s}, ""
		for rest := text; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "piece")
			got, rest = got+stream.Next(rest[:n]), rest[n:]
		}
		assert.Equal(t, s.Mask(text), got+stream.Rest())
	})
}

func BenchmarkMask(b *testing.B) {
	var s Set
	for _, digit := range "0123456789" {
		s.Add("k", "sk-proj-"+strings.Repeat(string(digit), 40))
	}
	text := strings.Repeat("func (s *Set) masks(text string) string { return strings.ToLower(text) }\n", 700)
	for b.Loop() {
		s.Mask(text)
	}
}
