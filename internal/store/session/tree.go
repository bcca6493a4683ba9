package session

import (
	"slices"

	"archimedes/internal/sys/jsonx"
)

// Branch returns the entries from a root down to leaf, which may be nil.
func Branch(leaf *Entry) []*Entry {
	var branch []*Entry
	for entry := leaf; entry != nil; entry = entry.parent {
		branch = append(branch, entry)
	}
	slices.Reverse(branch)
	return branch
}

// Abandoned returns the entries that a move from one leaf to another leaves behind.
func Abandoned(from, to *Entry) []*Entry {
	left, entered := Branch(from), Branch(to)
	shared := 0
	for shared < min(len(left), len(entered)) && left[shared] == entered[shared] {
		shared++
	}
	return left[shared:]
}

// Node is an entry with what follows it.
type Node struct {
	Entry          *Entry  `json:"entry"`
	Label          string  `json:"label,omitzero"`
	LabelTimestamp string  `json:"labelTimestamp,omitzero"`
	Children       []*Node `json:"-"`
}

// Forest is the roots of a session.
type Forest []*Node

// Tree returns every entry under its parent, oldest first.
func (s *Session) Tree() Forest {
	s.mu.Lock()
	defer s.mu.Unlock()
	var roots Forest
	nodes := make(map[*Entry]*Node, len(s.entries))
	for _, entry := range s.entries {
		node := &Node{Entry: entry}
		if label := s.labels[entry.ID]; label != nil && label.Label != "" {
			node.Label, node.LabelTimestamp = label.Label, label.Timestamp
		}
		nodes[entry] = node
		if parent := nodes[entry.parent]; parent != nil {
			parent.Children = append(parent.Children, node)
		} else {
			roots = append(roots, node)
		}
	}
	return roots
}

// AppendJSON writes each node with its children inside it. A long conversation nests deeper than a JSON
// encoder allows, so the brackets are written here.
func (f Forest) AppendJSON(out []byte) []byte {
	out = append(out, '[')
	for i, node := range f {
		if i > 0 {
			out = append(out, ',')
		}
		members := jsonx.MustMarshal(node)
		out = append(append(out, members[:len(members)-1]...), `,"children":`...)
		out = append(Forest(node.Children).AppendJSON(out), '}')
	}
	return append(out, ']')
}
