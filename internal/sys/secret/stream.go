package secret

import "strings"

// Stream masks text that comes in pieces, which may cut a secret in two.
type Stream struct {
	Set  *Set
	held string
}

// Next returns the text so far, but for an end that may be the start of a secret.
func (s *Stream) Next(piece string) string {
	text, known := s.held+piece, s.Set.entries()
	cut := len(text)
	for _, e := range known {
		for at := max(len(text)-len(e.value)+1, 0); at < cut; at++ {
			if text[at] == e.value[0] && strings.HasPrefix(e.value, text[at:]) {
				cut = at
			}
		}
	}
	// That end may also be the last of a whole secret.
	for moved := cut < len(text); moved; {
		moved = false
		for _, e := range known {
			from := max(cut-len(e.value)+1, 0)
			if at := strings.Index(text[from:], e.value); at >= 0 && from+at < cut {
				cut, moved = from+at, true
			}
		}
	}
	s.held = text[cut:]
	return s.Set.Mask(text[:cut])
}

// Held returns the end that Next has kept back, as it came.
func (s *Stream) Held() string { return s.held }

// Rest returns what is held back, once no more is to come.
func (s *Stream) Rest() string {
	rest := s.held
	s.held = ""
	return s.Set.Mask(rest)
}
