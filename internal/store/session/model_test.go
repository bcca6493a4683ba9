package session_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"archimedes/internal/store/session"
)

// point is all that the model knows of an entry: the branch that ends there, and the context as seen from it.
type point struct {
	branch []string
	// shown are the ids in the context, after the summary if there is one.
	summary string
	shown   []string
}

type machine struct {
	dir    string
	s      *session.Session
	order  []string
	points map[string]point
	texts  map[string]string
	labels map[string]string
	leaf   string
}

// record notes the session's newest entry, and returns the context that it inherits.
func (m *machine) record(id string) point {
	p := m.points[m.leaf]
	p.branch, p.shown = append(slices.Clone(p.branch), id), slices.Clone(p.shown)
	m.order, m.points[id], m.leaf = append(m.order, id), p, id
	return p
}

func (m *machine) add(t *rapid.T, entry *session.Entry) point {
	require.NoError(t, m.s.Append(entry))
	return m.record(entry.ID)
}

func (m *machine) pick(t *rapid.T, ids []string) *session.Entry {
	if len(ids) == 0 {
		t.Skip()
	}
	entry, err := m.s.Entry(ids[rapid.IntRange(0, len(ids)-1).Draw(t, "entry")])
	require.NoError(t, err)
	return entry
}

func (m *machine) Say(t *rapid.T) {
	text := fmt.Sprint("message ", len(m.texts))
	p := m.add(t, said(text))
	p.shown = append(p.shown, m.leaf)
	m.points[m.leaf], m.texts[m.leaf] = p, text
}

func (m *machine) Move(t *rapid.T) {
	if rapid.IntRange(0, 5).Draw(t, "to a new root") == 5 {
		m.s.MoveTo(nil)
		m.leaf = ""
		return
	}
	entry := m.pick(t, m.order)
	m.s.MoveTo(entry)
	m.leaf = entry.ID
}

func (m *machine) Label(t *rapid.T) {
	target, label := m.pick(t, m.order), rapid.SampledFrom([]string{"a", "b", ""}).Draw(t, "label")
	m.add(t, &session.Entry{Link: session.Link{Kind: session.KindLabel}, TargetID: target.ID, Label: label})
	m.labels[target.ID] = label
}

func (m *machine) Omit(t *rapid.T) {
	target := m.pick(t, m.points[m.leaf].shown)
	p := m.add(t, session.Omission(target))
	p.shown = slices.DeleteFunc(p.shown, func(id string) bool { return id == target.ID })
	m.points[m.leaf] = p
}

func (m *machine) Compact(t *rapid.T) {
	shown := m.points[m.leaf].shown
	cut := rapid.IntRange(0, len(shown)).Draw(t, "cut")
	entry := &session.Entry{
		Link: session.Link{Kind: session.KindCompaction}, Summary: fmt.Sprint("summary ", len(m.order)),
	}
	if cut < len(shown) {
		entry.FirstKeptEntryID = shown[cut]
	}
	p := m.add(t, entry)
	p.summary, p.shown = entry.Summary, p.shown[cut:]
	m.points[m.leaf] = p
}

func (m *machine) Fork(t *rapid.T) {
	leaf := m.pick(t, m.order)
	fork, err := m.s.Fork(session.Spec{Dir: m.dir}, leaf)
	require.NoError(t, err)
	require.NoError(t, m.s.Close())
	m.s, m.leaf, m.order = fork, leaf.ID, slices.Clone(m.points[leaf.ID].branch)
	maps.DeleteFunc(m.labels, func(id, _ string) bool { return !slices.Contains(m.order, id) })
	for _, entry := range fork.Entries()[len(m.order):] {
		require.Equal(t, session.KindLabel, entry.Kind)
		m.record(entry.ID)
	}
}

func (m *machine) Reopen(t *rapid.T) {
	if !slices.ContainsFunc(m.order, func(id string) bool { return m.texts[id] != "" }) {
		t.Skip("there is no file yet")
	}
	require.NoError(t, m.s.Close())
	var err error
	m.s, err = session.Open(m.s.Path(), "")
	require.NoError(t, err)
	m.leaf = m.order[len(m.order)-1]
}

func (m *machine) Check(t *rapid.T) {
	p, want := m.points[m.leaf], []string{}
	if p.summary != "" {
		want = append(want, p.summary)
	}
	for _, id := range p.shown {
		want = append(want, m.texts[id])
	}
	require.Equal(t, want, spoken(m.s))
	require.True(t, slices.Equal(m.order, idsOf(m.s.Entries())))
	require.Equal(t, p.branch, idsOf(session.Branch(m.s.Leaf())))

	nodes := 0
	var visit func([]*session.Node, []string)
	visit = func(children []*session.Node, above []string) {
		for _, node := range children {
			nodes++
			id := node.Entry.ID
			require.Equal(t, m.points[id].branch, append(slices.Clone(above), id))
			require.Equal(t, m.labels[id], node.Label)
			visit(node.Children, m.points[id].branch)
		}
	}
	visit(m.s.Tree(), nil)
	require.Equal(t, len(m.order), nodes)
}

func idsOf(entries []*session.Entry) (ids []string) {
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	return ids
}

func TestSessionBehavesLikeASimpleModel(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		m := &machine{
			dir: dir, s: session.New(session.Spec{Dir: dir}),
			points: map[string]point{}, texts: map[string]string{}, labels: map[string]string{},
		}
		defer func() { _ = m.s.Close() }()
		t.Repeat(rapid.StateMachineActions(m))
	})
}
