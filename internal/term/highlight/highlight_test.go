package highlight

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"archimedes/internal/term/rich"
	"archimedes/internal/term/theme"
)

// byRole colours with the names of the roles.
func byRole() *Highlighter {
	return &Highlighter{Palette: Roles(func(role theme.Role) string { return string(role) })}
}

func roleAt(line rich.Text, text string) theme.Role {
	return theme.Role(line[slices.IndexFunc(line, func(span rich.Span) bool { return strings.Contains(span.Text, text) })].Fg)
}

func TestALanguageIsFoundByNameExtensionOrFile(t *testing.T) {
	for want, found := range map[string]Language{
		"Go": Named("GoLang"), "Python": Named("py"), "YAML": Named("yml"), "Bash": Named("run.sh"),
		"Makefile": OfFile("src/Makefile"), "TypeScript": OfFile(`C:\a\b.ts`), "C": OfFile("a.h"),
	} {
		require.NotNil(t, found.lexer, want)
		assert.Equal(t, want, found.lexer.Config().Name)
	}
	assert.Zero(t, Named("no-such-language"))
	assert.Zero(t, OfFile(""))
}

func TestTokensTakeTheSyntaxRoles(t *testing.T) {
	line := byRole().Lines(Named("go"), []string{`func run(n int) { x = "s" + 12 } // why`})[0]
	for text, role := range map[string]theme.Role{
		"func": theme.SyntaxKeyword, "run": theme.SyntaxFunction, "int": theme.SyntaxType, "x": theme.SyntaxVariable,
		`"s"`: theme.SyntaxString, "+": theme.SyntaxOperator, "12": theme.SyntaxNumber, "{": theme.SyntaxPunctuation, "why": theme.SyntaxComment,
	} {
		assert.Equal(t, role, roleAt(line, text), text)
	}
}

func TestPiecesDoNotCutWhatSpansLines(t *testing.T) {
	body := slices.Repeat([]string{"if inside"}, 2*maxPiece)
	for _, c := range []struct {
		language, opening, closing string
		role                       theme.Role
	}{
		{"go", "/* a", "*/", theme.SyntaxComment},
		{"go", "s := `", "`", theme.SyntaxString},
		{"python", `s = """`, `"""`, theme.SyntaxString},
		{"bash", "cat <<'EOF'", "EOF", theme.SyntaxString},
	} {
		lines := byRole().Lines(Named(c.language), slices.Concat([]string{c.opening}, body, []string{c.closing}))
		assert.Equal(t, c.role, roleAt(lines[len(body)], "if"), c.opening)
	}
	assert.Equal(t, shortPiece, PieceLength(append([]string{`glob("/*", '"')`}, body...)))

	lines := byRole().Lines(Named("json"), append([]string{"{"}, slices.Repeat([]string{`  "key": "value",`}, 2*maxPiece)...))
	assert.Equal(t, lines[1], lines[2*maxPiece])
	assert.NotEqual(t, roleAt(lines[1], "key"), roleAt(lines[1], "value"))
}

func TestPastTheLimitsCodeIsPlain(t *testing.T) {
	lines := byRole().Lines(Named("go"), slices.Repeat([]string{"return"}, MaxLines+maxEnclosed))
	assert.Equal(t, theme.SyntaxKeyword, roleAt(lines[MaxLines-1], "return"))
	assert.Equal(t, theme.MarkdownCodeBlock, roleAt(lines[len(lines)-1], "return"))

	minified := byRole().Lines(Named("go"), []string{strings.Repeat("return;", maxLineBytes)})
	assert.Len(t, minified[0], 1)
}

func TestALexerThatRunsAwayIsNotAskedAgain(t *testing.T) {
	runaway := Language{chroma.MustNewLexer(&chroma.Config{}, func() chroma.Rules {
		return chroma.Rules{"root": {{Pattern: `(a|aa?)+\1b`, Type: chroma.Keyword}, {Pattern: `[\s\S]`, Type: chroma.Keyword}}}
	})}
	h, line := byRole(), strings.Repeat("a", 80)
	assert.Equal(t, theme.SyntaxKeyword, roleAt(h.Lines(runaway, []string{"c"})[0], "c"))
	assert.Equal(t, theme.MarkdownCodeBlock, roleAt(h.Lines(runaway, []string{line})[0], line))
	assert.Equal(t, theme.MarkdownCodeBlock, roleAt(h.Lines(runaway, []string{"c"})[0], "c"))
}

func TestNoLanguageChangesTheText(t *testing.T) {
	code := []string{"", `  a = "b" <c> {{ d }} # é`, "", "/* 汉 `", ""}
	for _, name := range lexers.Names(false) {
		colored := byRole().Lines(Named(name), code)
		require.Len(t, colored, len(code), name)
		for i, line := range colored {
			for j := range line {
				line[j].Style = rich.Style{}
			}
			assert.Equal(t, code[i], line.Line(nil), name)
		}
	}
}

func TestAStyleSuitsTheBackgroundOrIsNotUsed(t *testing.T) {
	assert.Equal(t, theme.RGB{0xff, 0x7b, 0x72}.Color().Fg, Style("github-dark", true)(chroma.Keyword))
	assert.Equal(t, Style("github-light", false)(chroma.Keyword), Style("github-dark", false)(chroma.Keyword))
	assert.Nil(t, Style("dracula", false))
	assert.Nil(t, Style("vitesse-dark", true))
	for _, name := range []string{"Nord", "one-dark-pro", "tokyo-night", "gruvbox-dark-medium", "gruvbox-light-medium"} {
		assert.True(t, HasStyle(name), name)
	}
}
