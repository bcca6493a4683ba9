package script

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// speller puts a word together from its parts.
type speller struct {
	text strings.Builder
	// bare is the text with a blank for each byte that was quoted.
	bare strings.Builder
	// known counts the bytes before the first expansion, and is -1 while there is none.
	known int
}

func (s *speller) quoted(text string) {
	s.text.WriteString(text)
	s.bare.WriteString(strings.Repeat(" ", len(text)))
}

func (s *speller) expansion(text string) {
	if s.known < 0 {
		s.known = s.text.Len()
	}
	s.quoted(text)
}

// unescaped adds text in which a backslash quotes the characters of escapable or, outside quotes, any.
func (s *speller) unescaped(text, escapable string) {
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '\\' && i+1 < len(text) && (escapable == "" || strings.IndexByte(escapable, text[i+1]) >= 0):
			i++
			s.quoted(text[i : i+1])
		case escapable != "":
			s.quoted(text[i : i+1])
		default:
			s.text.WriteByte(text[i])
			s.bare.WriteByte(text[i])
		}
	}
}

func (s *speller) word() Word {
	word, bare := literal(s.text.String()), s.bare.String()
	_, bracketed, _ := strings.Cut(bare, "[")
	word.Pattern = strings.ContainsAny(bare, "*?") || strings.Contains(bracketed, "]")
	open, end := strings.Index(bare, "{"), strings.LastIndex(bare, "}")
	if 0 <= open && open < end && (s.known < 0 || open < s.known) {
		if braced := bare[open:end]; strings.Contains(braced, ",") || strings.Contains(braced, "..") {
			s.known = open
		}
	}
	if s.known >= 0 {
		word.Known, word.Prefix = false, word.Text[:s.known]
	}
	return word
}

func (r *reader) word(word *syntax.Word, at place) Word { return r.spell(word, "", at) }

func (r *reader) spell(word *syntax.Word, escapable string, at place) Word {
	s, first := speller{known: -1}, len(r.Commands)
	r.parts(&s, word.Parts, escapable, at)
	spelled := s.word()
	spelled.From = slices.Clip(r.Commands[first:])
	spelled.Span = at.span(word)
	return spelled
}

func (r *reader) parts(s *speller, parts []syntax.WordPart, escapable string, at place) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			s.unescaped(p.Value, escapable)
		case *syntax.SglQuoted:
			if !p.Dollar {
				s.quoted(p.Value)
			} else if text, ok := decodeEscapes(p.Value); ok {
				s.quoted(text)
			} else {
				s.expansion(Hole)
			}
		case *syntax.DblQuoted:
			r.parts(s, p.Parts, "$`\\\"", at)
		default:
			s.expansion(standIn(p))
			r.inside(p, at)
		}
	}
}

func standIn(part syntax.WordPart) string {
	p, ok := part.(*syntax.ParamExp)
	if !ok || p.Param == nil || p.Excl || p.Length || p.Index != nil ||
		p.Slice != nil || p.Repl != nil || p.Exp != nil {
		return Hole
	}
	return "${" + p.Param.Value + "}"
}

// decodeEscapes reads the escapes that $'…' and printf have in common with Go, and fails on any other.
func decodeEscapes(text string) (string, bool) {
	var decoded strings.Builder
	for text != "" {
		char, multibyte, rest, err := strconv.UnquoteChar(text, 0)
		switch {
		case strings.HasPrefix(text, `\'`), strings.HasPrefix(text, `\"`):
			decoded.WriteByte(text[1])
			rest = text[2:]
		case err != nil || char == 0:
			return "", false
		case multibyte:
			decoded.WriteRune(char)
		default:
			decoded.WriteByte(byte(char))
		}
		text = rest
	}
	return decoded.String(), true
}

func (r *reader) heredoc(redirect *syntax.Redirect, at place) Word {
	if redirect.Hdoc == nil || len(redirect.Hdoc.Parts) == 0 {
		return literal("")
	}
	if end := redirect.Word.Lit(); end != "" && !strings.Contains(end, `\`) {
		return r.spell(redirect.Hdoc, "$`\\", at)
	}
	body := literal(redirect.Hdoc.Lit())
	body.Span = at.span(redirect.Hdoc)
	return body
}

// joined is the words as one, with blanks between them.
func joined(words []Word) Word {
	if len(words) == 0 {
		return literal("")
	}
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	all := literal(strings.Join(texts, " "))
	if slices.ContainsFunc(words, func(word Word) bool { return !word.Known }) {
		all.Known, all.Prefix = false, ""
	}
	all.Span = Span{words[0].Span.Start, words[len(words)-1].Span.End}
	return all
}

// after is the word without its first n bytes, which lie in its prefix.
func (w Word) after(n int) Word {
	w.Text, w.Prefix = w.Text[n:], w.Prefix[n:]
	return w
}

// Quote returns a text as one word. It leaves tildes and wildcards to be expanded, where it can.
func Quote(text string) string {
	if text != "" && !strings.ContainsAny(text, " \t\r\n'\"\\$`;&|<>(){}#") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
