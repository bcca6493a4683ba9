package highlight

import (
	"cmp"
	"strings"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/styles"

	"archimedes/internal/term/theme"
)

// Palette gives the sequence that starts the colour of a kind of token.
type Palette func(chroma.TokenType) string

// Roles is the palette of a theme's syntax roles. Code of no special kind has theme.MarkdownCodeBlock.
func Roles(fg func(theme.Role) string) Palette {
	return func(kind chroma.TokenType) string { return fg(roleOf(kind)) }
}

func roleOf(kind chroma.TokenType) theme.Role {
	switch kind {
	case chroma.KeywordType, chroma.NameClass, chroma.NameException, chroma.NameBuiltin, chroma.NameAttribute:
		return theme.SyntaxType
	case chroma.NameFunction, chroma.NameFunctionMagic, chroma.NameDecorator, chroma.NameTag,
		chroma.GenericHeading, chroma.GenericSubheading:
		return theme.SyntaxFunction
	case chroma.KeywordConstant, chroma.NameConstant:
		return theme.SyntaxNumber
	case chroma.OperatorWord, chroma.CommentPreproc, chroma.NameBuiltinPseudo:
		return theme.SyntaxKeyword
	case chroma.GenericInserted:
		return theme.ToolDiffAdded
	case chroma.GenericDeleted:
		return theme.ToolDiffRemoved
	}
	switch {
	case kind.InCategory(chroma.Comment), kind == chroma.GenericPrompt:
		return theme.SyntaxComment
	case kind.InCategory(chroma.Keyword):
		return theme.SyntaxKeyword
	case kind.InSubCategory(chroma.LiteralNumber):
		return theme.SyntaxNumber
	case kind.InCategory(chroma.Literal):
		return theme.SyntaxString
	case kind.InCategory(chroma.Name):
		return theme.SyntaxVariable
	case kind.InCategory(chroma.Operator):
		return theme.SyntaxOperator
	case kind.InCategory(chroma.Punctuation):
		return theme.SyntaxPunctuation
	}
	return theme.MarkdownCodeBlock
}

// HasStyle reports whether Style knows a name.
func HasStyle(name string) bool {
	_, ok := styles.Lookup(chromaName(name))
	return ok
}

// Style is the palette of a Chroma style, by its own name or Shiki's, or that of its counterpart if only that suits the
// background. If neither does, it is nil.
func Style(name string, dark bool) Palette {
	mode := chroma.Light
	if dark {
		mode = chroma.Dark
	}
	style := styles.GetForMode(chromaName(name), mode)
	if !HasStyle(name) || style.Mode() != mode {
		return nil
	}
	known := map[chroma.TokenType]string{}
	return func(kind chroma.TokenType) string {
		if kind == chroma.Error {
			kind = chroma.Text // a part of a file often confuses its lexer
		}
		fg, ok := known[kind]
		if !ok {
			if c := style.Get(kind).Colour; c.IsSet() {
				fg = theme.RGB{c.Red(), c.Green(), c.Blue()}.Color().Fg
			}
			known[kind] = fg
		}
		return fg
	}
}

func chromaName(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return cmp.Or(map[string]string{
		"github-light": "github", "github-light-default": "github", "github-dark-default": "github-dark",
		"gruvbox-dark-medium": "gruvbox", "gruvbox-light-medium": "gruvbox-light",
		"one-dark-pro": "onedark", "tokyo-night": "tokyonight-night",
	}[name], name)
}
