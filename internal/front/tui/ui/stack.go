package ui

import (
	"iter"
	"slices"
)

// Stack is the dialogs that are open. The zero value is empty.
type Stack struct{ open []Dialog }

// Open puts a dialog on top.
func (s *Stack) Open(dialog Dialog) { s.open = append(s.open, dialog) }

// Close removes a dialog, wherever it lies.
func (s *Stack) Close(dialog Dialog) {
	s.open = slices.DeleteFunc(s.open, func(open Dialog) bool { return open == dialog })
}

// Top returns the dialog that has the keyboard, or nil.
func (s *Stack) Top() Dialog {
	if len(s.open) == 0 {
		return nil
	}
	return s.open[len(s.open)-1]
}

// FromTop yields the dialogs, the top one first.
func (s *Stack) FromTop() iter.Seq2[int, Dialog] { return slices.Backward(s.open) }
